"""What rigfit costs an application: bytes, and time at start-up."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from pairs import Limit, Target, output_of

ROOT = Path(__file__).resolve().parents[1]
IMPORT = "import time; start = time.perf_counter(); import rigfit; print(1e3 * (time.perf_counter() - start))"


def targets(programs: Path) -> list[Target | Limit]:
    folder = programs.parent

    def stripped_bytes(program: str) -> int:
        output_of("strip", "-o", str(folder / "bench-stripped"), str(programs / program))
        return (folder / "bench-stripped").stat().st_size

    def added_mb() -> float:
        return (stripped_bytes("rigfit_bench_start") - stripped_bytes("rigfit_bench_start_without")) / 1e6

    def milliseconds(*command: str) -> float:
        variables = {**os.environ, "RIGFIT_HOME": str(folder / "bench-home"), "PYTHONPATH": str(ROOT / "python")}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        return float(subprocess.check_output(command, env=variables))

    files = [str(ROOT / "examples" / name) for name in ("runtimes/manifest.toml", "trainer/config/gpu/trainer.toml")]
    return [
        Limit("embed-size", added_mb, "MB", at_most=2.5, runs=1, warm_up=False),
        Limit("embed-start", lambda: milliseconds(str(programs / "rigfit_bench_start"), *files), "ms", at_most=5),
        Limit("embed-import", lambda: milliseconds(sys.executable, "-c", IMPORT), "ms", at_most=50),
    ]
