import json
import os
import shutil
import subprocess
import tempfile
import time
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
        self.env["RIGFIT_DEVICE_LOCK"] = ""  # or tests that run together would wait for each other

    def need(self, condition, equipment):
        if not condition:
            (self.fail if os.environ.get("RIGFIT_TEST_STRICT") else self.skipTest)(f"missing: {equipment}")

    def run_program(self, *command, status=0, stdin=None, cwd=""):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder / cwd,
            env=self.env,
            capture_output=True,
            text=True,
            input=stdin,
            timeout=240,
        )
        self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr[-2000:])
        return done

    def rigfit(self, *arguments, **options):
        return self.run_program(RIGFIT, *arguments, **options)

    def record(self, command, *arguments, **options):
        return json.loads(self.rigfit(command, "--json", *arguments, **options).stdout)

    def start(self, *arguments, cwd=""):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen([RIGFIT, *arguments], cwd=self.folder / cwd, env=self.env, **pipes)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)

    def read(self, name):
        return (self.folder / name).read_text()

    def write_program(self, name, script):
        (self.folder / self.write(name, f"#!/bin/sh\n{script}\n")).chmod(0o755)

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
