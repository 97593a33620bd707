import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from fleet import FIGURES, profile_of

ROOT = Path(__file__).resolve().parents[2]
RIGFIT = os.environ["RIGFIT"]
HOSTILE = '=cmd|" <script>alert(1)</script> \x1b[31m\n*x* [a](b) \\ é'


def machine(node="node", speeds=(1,), name=None):
    profile = profile_of(node, [dict.fromkeys(FIGURES, speed) for speed in speeds])
    for device in profile["host"]["devices"] if name else []:
        device["name"] = name
    return profile


class Bed(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="rigfit-"))
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        hidden = {"OCL_ICD_VENDORS": "/none", "VK_ICD_FILENAMES": "/none.json", "CUDA_VISIBLE_DEVICES": ""}
        self.env = {**os.environ, "RIGFIT_HOME": str(self.folder / "home"), **hidden}

    def need(self, condition, equipment):
        if not condition:
            (self.fail if os.environ.get("RIGFIT_TEST_STRICT") else self.skipTest)(f"missing: {equipment}")

    def run_program(self, *command, status=0, stdin=None):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            input=stdin,
            timeout=240,
        )
        self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr[-2000:])
        return done

    def rigfit(self, *arguments, status=0):
        return self.run_program(RIGFIT, *arguments, status=status)

    def record(self, *arguments, status=0):
        return json.loads(self.rigfit(*arguments, "--json", status=status).stdout)

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
        return name

    def use_small_card(self):
        self.need(Path(os.environ["STANDINS"], "libcuda.so.1").exists(), "the CUDA headers")
        del self.env["CUDA_VISIBLE_DEVICES"]
        self.env["LD_LIBRARY_PATH"] = os.environ["STANDINS"]
        self.env["STANDIN_MACHINE"] = str(ROOT / "tests/standins/machines/small-sm75.json")

    def tuning(self):
        script = 'echo "rate $1"; if [ "$1" = 3 ]; then echo "$2"; exit 1; fi'
        arguments = ["-p", "mode=1,2,3", "--metric", r"rate (\d)", "--goal", "max", "--contains", "rate"]
        self.rigfit("tune", "--out", "tuning.json", *arguments, "--", "sh", "-c", script, "sh", "{mode}", HOSTILE)
        return "tuning.json"
