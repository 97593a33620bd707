"""What input past a limit costs to refuse, and how the cost of input within them grows."""

from __future__ import annotations

import itertools
import json
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Callable

from pairs import Limit, Target
from resolving import HOST, write_settings

from fleet import FIGURES, profile_of

JOB = '[command]\nrun = ["true"]\n[space]\n'
# Each makes its input in the working folder, and gives the command's arguments.
Case = Callable[[], list[str]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def write(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def cost_of(command: list[str], statuses: tuple[int, ...]) -> Cost:
    """GNU time is small, whereas a child of this process would start with its peak memory."""
    home = {**os.environ, "RIGFIT_HOME": str(Path("home").resolve())}
    start = time.perf_counter()
    done = subprocess.run(["time", "-qf", "%M", *command], env=home, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if done.returncode not in statuses:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr[-500:]!r}")
    return Cost(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6)


def formula(source: str) -> list[str]:
    return ["resolve", write("f.toml", f'[[class]]\nname = "c"\ncompute.x = "{source}"\n'), "--host", HOST]


def tune(space: str) -> list[str]:
    return ["tune", write("job.toml", JOB + space), "--device", "cpu"]


PAST_A_LIMIT: dict[str, Case] = {
    "endless file": lambda: ["probe", "--host", "/dev/zero"],
    "nested JSON": lambda: ["probe", "--host", write("deep.json", "[" * 10**7)],
    "nested TOML": lambda: ["resolve", write("deep.toml", "a = " + "[" * 10**7), "--host", HOST],
    "dotted key": lambda: ["resolve", write("dots.toml", "a." * 10**6 + "a = 1"), "--host", HOST],
    "include cycle": lambda: ["resolve", write("self.toml", '[defaults]\ninclude = "self.toml"'), "--host", HOST],
    "nested formula": lambda: formula("(" * 10**6),
    "long formula": lambda: formula("[" + "1," * 2 * 10**6 + "]"),
    "computed list": lambda: formula("[[[0] * 60000] * 60000] * 60000"),
    "parameters": lambda: tune("".join(f"p{i} = [1, 2]\n" for i in range(50_000))),
    "range": lambda: tune("p = { from = 0, to = 1e18 }"),
    "T1 values": lambda: ["tune", write("t1.json", t1_with("[i for i in range(10**12)]"))],
    "table columns": lambda: ["tune", "--replay", write("wide.csv", "a," * 3 * 10**7 + "time_ms")],
    "other JSON as a record": lambda: ["report", other_json()],
    "other JSON as a manifest": lambda: ["select", other_json(), "--host", HOST],
    "other JSON as a job": lambda: ["tune", other_json()],
    "other CBOR as a record": lambda: ["report", other_cbor()],
}


def other_json() -> str:
    return write("other.json", '{"data": [' + "0," * 31 * 10**6 + "0]}")


def other_cbor() -> str:
    count = 62 * 10**6
    Path("other.cbor").write_bytes(b"\xa1\x64data\x9a" + count.to_bytes(4, "big") + bytes(count))
    return "other.cbor"


def t1_with(values: str) -> str:
    job = json.loads((Path(__file__).parents[1] / "examples/kernels/convolve-t1.json").read_text())
    job["ConfigurationSpace"]["TuningParameters"][0]["Values"] = values
    return json.dumps(job)


def profile_file(cards: int) -> str:
    return write(f"cards{cards}.json", json.dumps(profile_of("node", [dict.fromkeys(FIGURES, 1.0)] * cards)))


def table(rows: int) -> str:
    points = itertools.islice(itertools.product(range(60), repeat=3), rows)
    return write(
        f"rows{rows}.csv", "a,b,c,time_ms\n" + "".join(f"{a},{b},{c},{1 + a * b % 7 + c}\n" for a, b, c in points)
    )


def tuning_record(trials: int) -> str:
    tried = [{"config": {"a": i, "b": i % 8}, "value": 1 + i % 97, "status": "ok"} for i in range(trials)]
    head = {
        "format": "rigfit.tuning",
        "version": 1,
        "app": "a",
        "job": "j",
        "device": "cpu",
        "goal": "min",
        "unit": "s",
    }
    return write(
        f"trials{trials}.json", json.dumps({**head, "verdict": "best_found", "best": tried[0], "trials": tried})
    )


def plain_settings(keys: int) -> str:
    return write(f"keys{keys}.toml", "[defaults]\n" + "".join(f"key{i} = {i}\n" for i in range(keys)))


def settings_with(kind: str, count: int) -> str:
    """Each entry of that kind comes `count` times, and so does a default."""
    entries: dict[str, Callable[[int], str]] = {
        "classes": lambda i: f"[[class]]\nname = 'c{i}'\nwhen = 'batch >= {i} and batch < {i + 1}'\nset.key0 = {i}\n",
        "layers": lambda i: (
            f"[[recipe]]\nname = 'r{i}'\ndevice.name = 'Card {i % 50}'\nwhen = \"op == 'layer{i // 50}'\"\n"
            f"evidence = 'measured'\nset.key0 = {i}\n"
        ),
        "guards": lambda i: (
            f"[[class]]\nname = 'c{i}'\nset.key{i} = 1\n"
            f"[[guard]]\nname = 'g{i}'\nkey = 'key{i}'\nrequire = 'value > 0'\n"
        ),
        "variables": lambda i: ("[env]\n" if i == 0 else "") + f"V{i} = '{{key{i}}}'\n",
    }
    defaults = Path(plain_settings(count)).read_text()
    text = "[context]\nbatch = 1\nop = ''\n" + defaults + "".join(map(entries[kind], range(count)))
    return write(f"{kind}{count}.toml", text)


def job_with_contexts(count: int) -> str:
    contexts = ", ".join(f"{{ m = {i + 1}, n = 4096 }}" for i in range(count))
    return write("sizes.toml", f"contexts = [{contexts}]\nsearch.reach = 1\n{JOB}x = [1]")


def manifest(runtimes: int) -> str:
    return write(
        f"runtimes{runtimes}.toml", "".join(f'[[runtime]]\nid = "r{i}"\nbackend = "cpu"\n' for i in range(runtimes))
    )


# A generous usual size, and the command for a size.
GROWING: dict[str, tuple[int, Callable[[int], list[str]]]] = {
    "check-recipes": (1100, lambda n: ["check", write_settings(Path(f"recipes{n}.toml"), n * 10 // 11, n // 11)]),
    "check-classes": (1000, lambda n: ["check", settings_with("classes", n)]),
    "check-layers": (1000, lambda n: ["check", settings_with("layers", n)]),
    "check-guards": (1000, lambda n: ["check", settings_with("guards", n)]),
    "resolve-variables": (1000, lambda n: ["resolve", settings_with("variables", n), "--host", HOST, "--json"]),
    "resolve-keys": (1000, lambda n: ["resolve", plain_settings(n), "--host", HOST, "--json"]),
    "check-contexts": (200, lambda n: ["check", job_with_contexts(n)]),
    "tune-contexts": (200, lambda n: ["tune", job_with_contexts(n), "--device", "cpu", "--quiet"]),
    "resolve-contexts": (200, lambda _: ["resolve", "sizes", "--no-gpu", "--context", "m=9", "--context", "n=4000"]),
    "select-runtimes": (100, lambda n: ["select", manifest(n), "--host", HOST]),
    "report-cards": (64, lambda n: ["report", profile_file(n)]),
    "compare-cards": (64, lambda n: ["compare", profile_file(n), profile_file(n)]),
    "report-trials": (1000, lambda n: ["report", tuning_record(n)]),
    "export-trials": (1000, lambda n: ["export", tuning_record(n), "--to", "csv"]),
    "replay-rows": (18_000, lambda n: ["tune", "--replay", table(n), "--budget", "200"]),
    "replay-trials": (200, lambda n: ["tune", "--replay", table(18_000), "--budget", str(n)]),
    "trial-output": (
        10**8,
        lambda n: ["tune", "-p", "a=1", "--device", "cpu", "--", "head", "-c", str(n), "/dev/zero"],
    ),
}
COMES_AFTER = {"resolve-contexts": "tune-contexts"}  # which fills the store for it


def targets(programs: Path) -> list[Target | Limit]:
    def cost(case: Case, *statuses: int, first: Case | None = None) -> Cost:
        folder = programs.parent / "bench-limits"
        folder.mkdir(exist_ok=True)
        os.chdir(folder)
        shutil.rmtree("home", ignore_errors=True)
        if first:
            cost_of([str(programs / "rigfit"), *first()], statuses)
        return cost_of([str(programs / "rigfit"), *case()], statuses)

    @cache
    def refusals() -> list[Cost]:
        costs = {name: cost(case, 2) for name, case in PAST_A_LIMIT.items()}
        print(*(f"  {name}: {each.seconds:.2f} s, {each.megabytes:.0f} MB" for name, each in costs.items()), sep="\n")
        return list(costs.values())

    def grown(name: str, factor: int, what: str) -> float:
        usual, command = GROWING[name]
        first = partial(GROWING[COMES_AFTER[name]][1], usual * factor) if name in COMES_AFTER else None
        return float(getattr(cost(partial(command, usual * factor), 0, 1, first=first), what))

    return [
        Limit("refusal-time", lambda: max(each.seconds for each in refusals()), "s", at_most=1, runs=1),
        Limit("refusal-memory", lambda: max(each.megabytes for each in refusals()), "MB", at_most=200, runs=1),
        *(
            Target(
                f"growth-{name}-{what}",
                partial(grown, name, 10, what),
                partial(grown, name, 1, what),
                what,
                at_most=13,
                pairs=pairs,
            )
            for name in GROWING
            for what, pairs in (("seconds", 3), ("megabytes", 1))
        ),
    ]
