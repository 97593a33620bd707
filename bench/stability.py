"""Whether the quick set's figures hold from run to run, on an idle machine and from an empty store."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pairs import Limit, output_of

RUNS = 20
PAUSE_SECONDS = 5  # before every third run

Row = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    held: float
    unflagged: float
    slow_unflagged: int
    false_regressions: int
    halvings_found: int


def regresses(rigfit: str, old: Path, new: Path) -> bool:
    return subprocess.run([rigfit, "compare", old, new], capture_output=True, check=False).returncode == 1


def halved(file: Path, only_one: bool = False) -> Path:
    """The device at half its speed; or one of its figures, which changes from run to run."""
    profile = json.loads(file.read_text())
    rows = profile["measurements"]
    for row in [rows[int(file.stem) % len(rows)]] if only_one else rows:
        for key in ("value", "low", "high"):
            row[key] /= 2
    copy = file.with_suffix(".halved.json")
    copy.write_text(json.dumps(profile))
    return copy


def judge(rigfit: str, files: list[Path]) -> Outcome:
    rows: list[Row] = [row for file in files for row in json.loads(file.read_text())["measurements"]]
    names = {row["name"] for row in rows}
    usual = {name: statistics.median(row["value"] for row in rows if row["name"] == name) for name in names}
    clean = [row for row in rows if not row["flags"]]
    for name in sorted(names):
        values = [row["value"] / usual[name] for row in rows if row["name"] == name]
        widths = [(row["high"] - row["low"]) / 2 / row["value"] for row in clean if row["name"] == name]
        print(
            f"  {name}: {min(values):.2f} to {max(values):.2f} of its median; {len(widths)} unflagged, "
            f"+-{statistics.median(widths or [0]):.1%}",
            flush=True,
        )
    neighbours = list(zip(files, files[1:]))
    # No target: a flagged figure makes no regression, so this count follows the share of unflagged ones.
    single = sum(regresses(rigfit, old, halved(new, only_one=True)) for old, new in neighbours)
    print(f"  a single halved figure is found in {single} of {len(neighbours)} pairs", flush=True)
    return Outcome(
        held=100 * sum(row["low"] <= usual[row["name"]] <= row["high"] for row in clean) / max(1, len(clean)),
        unflagged=100 * len(clean) / len(rows),
        slow_unflagged=sum(row["value"] < 0.7 * usual[row["name"]] for row in clean if "compute" in row["name"]),
        false_regressions=sum(regresses(rigfit, old, new) for old, new in neighbours),
        halvings_found=sum(regresses(rigfit, old, halved(new)) for old, new in neighbours),
    )


@cache
def outcome(rigfit: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{run}.json") for run in range(RUNS)]
        for run, file in enumerate(files):
            time.sleep(PAUSE_SECONDS if run % 3 == 2 else 0)
            output_of("env", f"RIGFIT_HOME={folder}/home", rigfit, "profile", "--backend", "cpu", "--out", str(file))
        return judge(rigfit, files)


def targets(programs: Path) -> list[Limit]:
    def limit(name: str, read: Callable[[Outcome], float], unit: str, least: float, most: float) -> Limit:
        rigfit = str(programs / "rigfit")
        return Limit(f"stable-{name}", lambda: read(outcome(rigfit)), unit, most, least, runs=1, warm_up=False)

    return [
        limit("held", lambda seen: seen.held, "% of unflagged intervals", 80, 100),
        limit("unflagged", lambda seen: seen.unflagged, "% of figures", 50, 100),
        limit("slow-unflagged", lambda seen: seen.slow_unflagged, "compute figures", 0, 0),
        limit("false-regressions", lambda seen: seen.false_regressions, "of 19 pairs", 0, 2),
        limit("halvings-found", lambda seen: seen.halvings_found, "of 19 pairs", 17, 19),
    ]
