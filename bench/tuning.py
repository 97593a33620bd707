"""The search's scores on exhaustively measured spaces, its own cost, and that of the kernel gate."""

from __future__ import annotations

import csv
import functools
import itertools
import json
import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pairs import Limit, Target, output_of, seconds_of

SPACES = Path(__file__).resolve().parents[2] / "shared/data/spaces"
KERNEL_JOBS = Path(__file__).resolve().parents[1] / "examples/kernels"
SEEDS = range(20)
BUDGETS = (25, 50, 100, 200)
TARGETS = {"search": (0.83, 0.92, 0.965, 0.99), "search-with-prior": (0.89, 0.95, 0.98, 0.99)}


@functools.cache
def best_seconds(space: Path) -> float:
    with space.open() as table:
        return min(float(row["time_ms"]) for row in csv.DictReader(table) if row["time_ms"]) / 1e3


def replay(rigfit: str, space: Path, seed: int, budget: int, *more: str) -> str:
    return output_of(rigfit, "tune", "--replay", str(space), "--json", f"--seed={seed}", f"--budget={budget}", *more)


def scores(record: str, space: Path) -> list[float]:
    """The best time of the space over the best found, at each budget. A smaller budget is a prefix of a larger."""
    times = [trial["value"] or float("inf") for trial in json.loads(record)["trials"]]
    return [best_seconds(space) / min(times[:budget]) for budget in BUDGETS]


@functools.cache
def mean_scores(rigfit: str, with_prior: bool) -> list[float]:
    def runs_from(space: Path, seed: int) -> list[list[float]]:
        if not with_prior:
            return [scores(replay(rigfit, space, seed, BUDGETS[-1]), space)]
        others = [other for other in SPACES.glob(space.name.split("-")[0] + "-*.csv") if other != space]
        with tempfile.NamedTemporaryFile("w") as prior:
            print(replay(rigfit, space, seed, 100), file=prior, flush=True)
            return [scores(replay(rigfit, other, seed, BUDGETS[-1], "--prior", prior.name), other) for other in others]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        batches = pool.map(lambda job: runs_from(*job), itertools.product(SPACES.glob("*.csv"), SEEDS))
    return [statistics.mean(column) for column in zip(*itertools.chain.from_iterable(batches))]


def score(rigfit: str, with_prior: bool, column: int) -> float:
    return mean_scores(rigfit, with_prior)[column]


def peak_megabytes(*command: str) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        return os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6


def seconds_of_job(rigfit: str, job: Path) -> float:
    with tempfile.TemporaryDirectory() as home:
        return seconds_of("env", f"RIGFIT_HOME={home}", rigfit, "tune", "--quiet", str(job))


def gate_targets(rigfit: str) -> list[Target | Limit]:
    """Against release 0.1, which checked a kernel on one input, before and after timing."""
    released = os.environ.get("RIGFIT_RELEASE_0_1")
    if not released:
        print("the kernel gate's targets are left out: RIGFIT_RELEASE_0_1 names no program")
        return []
    jobs = sorted(job for pattern in ("*-opencl.toml", "*-vulkan.toml", "*.json") for job in KERNEL_JOBS.glob(pattern))
    return [
        Target(
            f"kernel-gate-{job.stem}",
            functools.partial(seconds_of_job, rigfit, job),
            functools.partial(seconds_of_job, released, job),
            "s",
            at_most=1.25,
            pairs=7 if "vulkan" in job.stem else 21,  # a short job's time jumps with the count of its finals' runs
        )
        for job in jobs
    ]


def search_targets(rigfit: str) -> list[Target | Limit]:
    if not SPACES.is_dir():
        print(f"the search's targets are left out: {SPACES} is missing")
        return []
    largest = (rigfit, "tune", "--replay", str(SPACES / "gemm-rtx3090.csv"), "--budget", "200")
    return [
        Limit("replay-time", lambda: seconds_of(*largest), "s", at_most=0.3, runs=11),
        Limit("replay-memory", lambda: peak_megabytes(*largest), "MB", at_most=100, runs=3),
        *(
            Limit(
                f"{name}-{BUDGETS[i]}",
                functools.partial(score, rigfit, name != "search", i),
                "",
                at_least=least,
                runs=1,
            )
            for name, row in TARGETS.items()
            for i, least in enumerate(row)
        ),
    ]


def targets(programs: Path) -> list[Target | Limit]:
    rigfit = str(programs / "rigfit")
    return [*search_targets(rigfit), *gate_targets(rigfit)]
