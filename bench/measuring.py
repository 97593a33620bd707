"""`rigfit profile` against likwid-bench and clpeak."""

from __future__ import annotations

import json
import os
import re
import subprocess
from functools import partial
from pathlib import Path
from typing import Callable

from pairs import Limit, Target, output_of, seconds_of


def rigfit_figure(rigfit: str, backend: str, name: str) -> float:
    profile = json.loads(output_of(rigfit, "profile", "--json", "--no-save", "--backend", backend, "--only", name))
    return float(profile["measurements"][0]["value"]) / 1e9


def beside_other_work(measure: Callable[[], float]) -> float:
    rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        return measure()
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def quick_set_seconds(rigfit: str, backend: str) -> float:
    return seconds_of(rigfit, "profile", "--no-save", "--backend", backend)


def right_cache_runs(rigfit: str) -> float:
    """Of ten runs, those with L1 and L2 within 25% of their advertised sizes and both lines exact, or flagged."""
    line = int(Path("/sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size").read_text())
    right = 0
    for _ in range(10):
        output = output_of(rigfit, "profile", "--json", "--no-save", "--backend", "cpu", "--only", "cache.*")
        rows = {row["name"]: row for row in json.loads(output)["measurements"] if not row["params"]}
        sizes = [rows.get(f"cache.l{level}.size") for level in (1, 2)]
        lines = [rows.get(f"cache.l{level}.line", {}).get("value") for level in (1, 2)]
        shares = [round(size["value"] / size["details"]["advertised_bytes"], 2) if size else 0 for size in sizes]
        are_right = [*(0.75 <= share <= 1.25 for share in shares), *(found == line for found in lines)]
        names = [f"cache.l{level}.{what}" for what in ("size", "line") for level in (1, 2)]
        are_sure = [name in rows and not rows[name]["flags"] for name in names]
        print(f"  sizes {shares} of the advertised, lines {lines}; sure of {sum(are_sure)} of these", flush=True)
        right += all(is_right or not is_sure for is_right, is_sure in zip(are_right, are_sure))
    return right


def full_seconds(rigfit: str, backend: str) -> float:
    return seconds_of(rigfit, "profile", "--full", "--no-save", "--backend", backend)


def likwid(kernel: str, size: str, label: str) -> float:
    report = output_of("likwid-bench", "-t", kernel, "-W", f"N:{size}:{len(os.sched_getaffinity(0))}")
    return float(re.findall(rf"^{label}:\s+([\d.]+)", report, re.MULTILINE)[0]) / 1e3


def clpeak_best(test: str) -> float:
    return max(map(float, re.findall(r"float\d*\s+: ([\d.]+)", output_of("clpeak", test))))


def targets(programs: Path) -> list[Target | Limit]:
    rigfit = str(programs / "rigfit")
    widest = "avx512" if "avx512f" in Path("/proc/cpuinfo").read_text() else "avx"
    in_l1 = f"{16 * len(os.sched_getaffinity(0))}kB"
    return [
        Target(
            "cpu-fp32",
            lambda: rigfit_figure(rigfit, "cpu", "compute.fp32"),
            lambda: likwid(f"peakflops_sp_{widest}_fma", in_l1, "MFlops/s"),
            "GFLOP/s",
            at_least=0.97,
        ),
        Target(
            "cpu-busy",
            lambda: beside_other_work(lambda: rigfit_figure(rigfit, "cpu", "compute.fp32")),
            lambda: rigfit_figure(rigfit, "cpu", "compute.fp32"),
            "GFLOP/s",
            at_least=0.3,
        ),
        Target(
            "cpu-read",
            lambda: rigfit_figure(rigfit, "cpu", "bandwidth.read"),
            lambda: likwid(f"load_{widest}", "1GB", "MByte/s"),
            "GB/s",
            at_least=0.97,
        ),
        Target(
            "opencl-fp32",
            lambda: rigfit_figure(rigfit, "opencl", "compute.fp32"),
            lambda: clpeak_best("--compute-sp"),
            "GFLOP/s",
            at_least=4,
            pairs=5,
        ),
        Target(
            "opencl-read",
            lambda: rigfit_figure(rigfit, "opencl", "bandwidth.read"),
            lambda: clpeak_best("--global-bandwidth"),
            "GB/s",
            at_least=0.9,
            pairs=5,
        ),
        Target(
            "opencl-wall",
            lambda: quick_set_seconds(rigfit, "opencl"),
            lambda: seconds_of("clpeak", "--compute-sp", "--global-bandwidth", "--kernel-latency"),
            "s",
            at_most=0.2,
            pairs=5,
        ),
        *(
            Limit(f"{backend}-quick-set", partial(quick_set_seconds, rigfit, backend), "s", at_most=5, runs=5)
            for backend in ("cpu", "vulkan")
        ),
        Limit(
            "cpu-caches",
            partial(right_cache_runs, rigfit),
            "right or unsure runs of 10",
            at_least=9,
            runs=1,
            warm_up=False,
        ),
        *(
            Limit(f"{backend}-full", partial(full_seconds, rigfit, backend), "s", at_most=60, runs=1, warm_up=False)
            for backend in ("cpu", "opencl", "vulkan")
        ),
    ]
