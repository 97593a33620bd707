"""Our CPU GEMM against the fastest of OpenBLAS, oneDNN and MKL. `rigfit profile` itself interleaves their samples."""

from __future__ import annotations

import json
import math
import os
import random
import statistics
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

from pairs import Limit, Target, output_of, seconds_of

SHAPES = ("1x4096x4096", "32x4096x4096", "512x4096x4096", "1024x1024x1024", "2048x2048x2048")
PEERS = ("OpenBLAS", "oneDNN", "MKL")
RUNS = 3
MAX_ATTEMPTS = 4
SEED = int(os.environ.get("RIGFIT_BENCH_SEED", "1"))
# The least and most of M, N and K.
KINDS = {
    "odd": ((65, 1500), (65, 1500), (65, 1500)),
    "few columns": ((200, 8000), (1, 24), (100, 4000)),
    "small": ((4, 130), (4, 130), (4, 130)),
    "long K": ((8, 200), (8, 200), (4000, 60000)),
}
NARROWING = {
    "widest": [],
    "avx2": [
        "RIGFIT_CPU_ISA=avx2",
        "OPENBLAS_CORETYPE=Haswell",
        "ONEDNN_MAX_CPU_ISA=AVX2",
        "MKL_ENABLE_INSTRUCTIONS=AVX2",
    ],
}


def random_shapes() -> list[str]:
    """Five of each kind, even in the logarithm. One has a single column."""
    draw = random.Random(SEED)
    sizes = [
        [round(math.exp(draw.uniform(math.log(least), math.log(most)))) for least, most in ranges]
        for ranges in KINDS.values()
        for _ in range(5)
    ]
    sizes[5][1] = 1
    return ["x".join(map(str, size)) for size in sizes]


def gemm_command(rigfit: str, shape: str, isa: str = "widest") -> list[str]:
    # With either variable set, OpenBLAS may not take its best kernels.
    unforced = ["env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"]
    narrowed = ["--backend", "cpu", "--only", "gemm", "--dtype", "fp32", "--shape", shape]
    return [*unforced, *NARROWING[isa], rigfit, "profile", "--json", "--no-save", *narrowed]


def profile_when_idle(rigfit: str, shape: str, isa: str) -> dict[str, Any]:
    """A run in which rigfit saw other programs, or the host, take the cores is repeated, whatever its figures."""
    for _ in range(MAX_ATTEMPTS):
        command = [*gemm_command(rigfit, shape, isa), "--budget", "8s" if shape in SHAPES else "6s"]
        profile: dict[str, Any] = json.loads(output_of(*command))
        if not any("busy" in row["flags"] for row in profile["measurements"]):
            break
        print(f"  {shape}: the machine was busy", flush=True)
    return profile


@cache
def ratio_in_run(rigfit: str, shape: str, run: int, isa: str = "widest") -> float:
    profile = profile_when_idle(rigfit, shape, isa)
    rows = {row["params"]["implementation"]: row for row in profile["measurements"]}
    if any(name not in rows for name in ("rigfit", *PEERS)):
        raise SystemExit(f"{shape} lacks a figure: {profile['skipped']}")
    peers = ", ".join(
        "{0} {version} ({kernels}) {1:.1f}".format(name, rows[name]["value"] / 1e9, **rows[name]["details"])
        for name in PEERS
    )
    print(f"  {shape}, run {run + 1}: {rows['rigfit']['value'] / 1e9:.1f} GFLOP/s against {peers}", flush=True)
    return float(rows["rigfit"]["value"] / max(rows[name]["value"] for name in PEERS))


def mean_in_run(rigfit: str, run: int) -> float:
    return statistics.geometric_mean(ratio_in_run(rigfit, shape, run) for shape in SHAPES)


def over_random_shapes(rigfit: str, isa: str, summary: Callable[[list[float]], float]) -> float:
    return summary([ratio_in_run(rigfit, shape, 0, isa) for shape in random_shapes()])


def random_shape_targets(rigfit: str, isa: str) -> list[Limit]:
    summaries: list[tuple[str, Callable[[list[float]], float], float]] = [
        ("mean", statistics.geometric_mean, 1.0),
        ("least", min, 0.85),
    ]
    return [
        Limit(
            f"gemm-shapes-{isa}-{name}",
            partial(over_random_shapes, rigfit, isa, summary),
            "of the fastest peer",
            at_least=at_least,
            runs=1,
            warm_up=False,
        )
        for name, summary, at_least in summaries
    ]


def over_runs(name: str, ratio: Callable[[int], float], at_least: float) -> Limit:
    runs = count()
    return Limit(name, lambda: ratio(next(runs)), "of the fastest peer", at_least=at_least, runs=RUNS, warm_up=False)


def targets(programs: Path) -> list[Target | Limit]:
    rigfit = str(programs / "rigfit")
    tune_largest = partial(seconds_of, *gemm_command(rigfit, SHAPES[-1]))
    return [
        *(over_runs(f"gemm-cpu-{shape}", partial(ratio_in_run, rigfit, shape), 0.85) for shape in SHAPES),
        over_runs("gemm-cpu-mean", partial(mean_in_run, rigfit), 1.0),
        *(target for isa in NARROWING for target in random_shape_targets(rigfit, isa)),
        Limit("gemm-cpu-tuning", tune_largest, "s", at_most=20, runs=1, warm_up=False),
    ]
