"""Runs clang-tidy on every C++ file, skipping those that passed before with the same contents and flags."""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLANG_TIDY = os.environ["CLANG_TIDY"]
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
PRECOMPILED_HEADER = re.compile(r'-Winvalid-pch -include ("[^"]+"|\S+)')  # GCC's, which Clang cannot read
BATCHED_SOURCE = re.compile(r'^#include "(.+\.cpp)"', re.MULTILINE)
MINGW = "/usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++"
ARM_FLAGS = [
    "--target=aarch64-linux-gnu",
    "-std=c++20",
    f"-I{ROOT}/src",
    "-isystem/usr/aarch64-linux-gnu/include/c++/12",
    "-isystem/usr/aarch64-linux-gnu/include/c++/12/aarch64-linux-gnu",
    "-isystem/usr/aarch64-linux-gnu/include",
]
WINDOWS_FLAGS = [
    "--target=x86_64-w64-mingw32",
    "-std=c++20",
    f"-I{ROOT}/src",
    f"-isystem{MINGW}",
    f"-isystem{MINGW}/x86_64-w64-mingw32",
    "-fms-extensions",  # or Clang and MinGW both define __cpuidex
    "-idirafter/usr/include",  # for fmt
]
# Files that this machine's build leaves out.
CROSS_FLAGS = {
    ROOT / "src/backends/cpu/kernels_neon.cpp": ARM_FLAGS,
    **dict.fromkeys(ROOT.glob("src/platform/windows/*.cpp"), WINDOWS_FLAGS),
}


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    folders = [file.parent, *(ROOT / name for name in ("src", "include", "tests", "kernels"))]
    names = INCLUDE.findall(file.read_text())
    return [folder / name for name in names for folder in folders if (folder / name).is_file()]


def inputs_of(source: Path) -> list[Path]:
    found = [source]
    for file in found:
        found.extend(header for header in direct_includes(file) if header not in found)
    configs = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    return found + [config for config in configs if config.exists()]


def compile_flags(build: Path) -> dict[Path, list[str]]:
    flags = dict(CROSS_FLAGS)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiled = Path(entry["file"])
        words = shlex.split(PRECOMPILED_HEADER.sub("", entry["command"]))
        # Of the generated files only the unity batches matter. Their members are checked one by one, which also shows
        # that each includes what it needs.
        is_generated = compiled.is_relative_to(build)
        is_batch = is_generated and compiled.parent.name == "Unity"
        if is_batch:
            for member in BATCHED_SOURCE.findall(compiled.read_text()):
                flags[Path(member)] = words[1 : words.index("-o")]
        elif not is_generated:
            flags[compiled] = words[1 : words.index("-o")]
    return flags


def check(source: Path, flags: list[str], version: str, cache: Path) -> bool:
    digest = hashlib.sha256(" ".join([version, *flags]).replace(str(ROOT), "").encode())
    for file in inputs_of(source):
        digest.update(file.read_bytes())
    passed = cache / digest.hexdigest()
    if passed.exists():
        return True
    command = [CLANG_TIDY, "--quiet", "--experimental-custom-checks", str(source), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    passed.touch()
    return True


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True).partition("Host CPU")[0]
    flags = compile_flags(build)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: check(source, flags[source], version, cache), flags))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
