"""Usage: glibc_floor.py VERSION PATH...

Fails if a program or shared library in these folders, tarballs or wheels needs more than that version of glibc.
"""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

GLIBC_PARTS = re.compile(r"lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux.*")


def files_in(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file():
                yield str(file.relative_to(path)), file.read_bytes()
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as wheel:
            for name in wheel.namelist():
                yield name, wheel.read(name)
    else:
        with tarfile.open(path) as tarball:
            for member in tarball:
                if member.isfile() and (stream := tarball.extractfile(member)):
                    yield member.name, stream.read()


def is_newer(version: str, floor: str) -> bool:
    # A name without a number, such as GLIBC_ABI_DT_RELR, is in no old glibc.
    if not re.fullmatch(r"[0-9.]+", version):
        return True
    return [int(part) for part in version.split(".")] > [int(part) for part in floor.split(".")]


def faults_of(elf: bytes, floor: str) -> list[str]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(elf)
        file.flush()
        command = ["readelf", "--wide", "--dynamic", "--version-info", "--dyn-syms", file.name]
        text = subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})
    faults = []
    for version in re.findall(r"Name: GLIBC_(\S+)", text):
        if is_newer(version, floor):
            symbols = re.findall(rf"(\w+)@GLIBC_{re.escape(version)} ", text)
            faults.append(f"needs GLIBC_{version} ({', '.join(symbols)})")
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", text):
        if not GLIBC_PARTS.fullmatch(library):
            faults.append(f"needs {library}")
    faults += [f"has the run path {path}" for path in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text)]
    return faults


def main(floor: str, paths: list[str]) -> int:
    faults = []
    for path in paths:
        linked = [(name, contents) for name, contents in files_in(Path(path)) if contents.startswith(b"\x7fELF")]
        if not linked:
            faults.append(f"{path} holds no program")
        for name, contents in linked:
            faults += [f"{path}: {name} {fault}" for fault in faults_of(contents, floor)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]) if len(sys.argv) > 2 else __doc__)
