"""Checks that no two source files of a folder give the same name to something private.

cmake/UnityBuild.cmake compiles a folder's files together, so they share one unnamed namespace. The compiler refuses
most clashes, but it takes two functions of one name as overloads, and a call could then reach the other file's.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
# clang-format starts each definition in the first column.
TYPE = re.compile(r"(?:struct|class|enum class|enum|union) (\w+) *[{:]|using (\w+) =")
FUNCTION_OR_VARIABLE = re.compile(r"[\w\[][^(=]*?[ *&](\w+)(?:\(| =|\{|;)")
TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
# Each record has its own, and the record's type tells them apart.
OVERLOADED_ON_PURPOSE = {"describe", "operator", "options_of"}


def defined_name(line: str) -> str:
    if line.startswith(("template", "using namespace", "static_assert")):
        return ""
    if found := TYPE.match(line):
        return found[1] or found[2]
    while TEMPLATE_ARGUMENTS.search(line):
        line = TEMPLATE_ARGUMENTS.sub("", line)
    found = FUNCTION_OR_VARIABLE.match(line)
    return found[1] if found else ""


def private_names(file: Path) -> set[str]:
    text = re.sub(r'R"(\w*)\(.*?\)\1"', '""', file.read_text(), flags=re.DOTALL)
    lines = [line for block in UNNAMED_NAMESPACE.findall(text) for line in block.splitlines()]
    return {defined_name(line) for line in lines} - {""} - OVERLOADED_ON_PURPOSE


def main() -> int:
    owners: dict[tuple[Path, str], list[str]] = defaultdict(list)
    for file in sorted(ROOT.glob("src/**/*.cpp")):
        # The CPU kernels have one file for each instruction set, and each of those is compiled alone.
        if not file.name.startswith("kernels_"):
            for name in private_names(file):
                owners[file.parent.relative_to(ROOT), name].append(file.name)
    clashes = [
        f"{folder}: {' and '.join(files)} each define {name}; rename one"
        for (folder, name), files in sorted(owners.items())
        if len(files) > 1
    ]
    print("\n".join(clashes) or "private names: each is unique in its folder")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
