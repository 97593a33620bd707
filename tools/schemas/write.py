"""Writes the JSON Schemas: those of the records from their `describe` functions, and those of inputs.py."""

import argparse
import json
import subprocess
from pathlib import Path

from inputs import INPUTS

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "schemas")
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", help="it holds tools/record_schemas")
    arguments = parser.parse_args()
    records = json.loads(subprocess.check_output([arguments.build / "tools/record_schemas"]))
    for name, schema in {**records, **INPUTS}.items():
        whole = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"rigfit {name}", **schema}
        (arguments.folder / f"{name}.schema.json").write_text(json.dumps(whole, indent=1) + "\n")


if __name__ == "__main__":
    main()
