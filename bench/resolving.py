"""The resolver's limits, on generated settings files."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from pairs import Limit, Target, output_of, seconds_of

ROOT = Path(__file__).resolve().parents[1]
HOST = str(ROOT / "examples/hosts/h100-x8.json")
HEADER = """[context]
op = ""
batch = 1
[defaults]
kernel = "library"
tile = 0
[env]
DEMO_KERNEL = "{kernel}"
DEMO_TILE_SIZE_IN_ROWS = "{tile}"
[[guard]]
name = "batched"
key = "kernel"
require = "value != 'wide' or batch > 1"
"""


def write_settings(path: Path, others: int, own: int, all_match: bool = False) -> str:
    text = [HEADER]
    for number in range(others + own):
        name = f"Other GPU {number}" if number < others else "NVIDIA H100 80GB HBM3"
        layer = "*" if all_match else number % 100
        text.append(
            f'[[recipe]]\nname = "r{number}"\n'
            f'device = {{ name = "{name}", arch = "sm_90", compute_units = 132 }}\n'
            f"when = \"glob(op, 'resnet.layer{layer}.*') and batch >= 8\"\n"
            f'evidence = "generated"\nset.kernel = "wide"\nset.tile = {number}\n'
        )
    path.write_text("".join(text))
    return str(path)


def targets(programs: Path) -> list[Target | Limit]:
    def microseconds(settings: str, mode: str) -> float:
        return float(output_of(str(programs / "rigfit_bench_resolve"), settings, HOST, mode))

    def process_ms(settings: str) -> float:
        return 1e3 * seconds_of(str(programs / "rigfit"), "resolve", settings, "--host", HOST, "--json")

    folder = programs.parent
    usual = write_settings(folder / "bench-1100.toml", 1000, 100)
    crowded = write_settings(folder / "bench-crowded.toml", 1000, 100, all_match=True)
    small = write_settings(folder / "bench-1000.toml", 900, 100)
    large = write_settings(folder / "bench-10000.toml", 9900, 100)
    example = str(ROOT / "examples/speakrs/speakrs.toml")
    return [
        Limit("resolve-fresh", partial(microseconds, usual, "fresh"), "us", at_most=20, runs=7),
        Limit("resolve-fresh-all-match", partial(microseconds, crowded, "fresh"), "us", at_most=20, runs=7),
        Limit("resolve-repeat", partial(microseconds, usual, "repeat"), "us", at_most=1, runs=7),
        Target(
            "resolve-load-growth",
            lambda: microseconds(large, "load") / 10_000,
            lambda: microseconds(small, "load") / 1_000,
            "us an entry",
            at_most=1.3,
        ),
        Limit("resolve-process", partial(process_ms, example), "ms", at_most=10),
        Limit("resolve-process-1100", partial(process_ms, usual), "ms", at_most=30),
    ]
