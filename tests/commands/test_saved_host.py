"""Processes that share one saved host, and the choice among ROCm releases."""

import json
import shutil
import unittest
from pathlib import Path

from bed import RIGFIT, ROOT, Bed


class SavedHost(Bed):
    def saved(self):
        return {path.name: path.read_bytes() for path in (self.folder / "home/hosts").iterdir()}

    def test_32_processes_that_start_together_cause_one_probe(self):
        starts = self.folder / "starts"
        worker = self.folder / "worker"
        # It notes who started it, and is slow enough for all ranks to meet it.
        worker.write_text(f'#!/bin/sh\necho $PPID >> "{starts}"\nsleep 0.2\nexec "{RIGFIT}" "$@"\n')
        worker.chmod(0o755)
        self.env["PYTHONPATH"] = str(ROOT / "python")
        ranks = """
import os, rigfit
for _ in range(32):
    if os.fork() == 0:
        rigfit.probe(worker="./worker")
        os._exit(0)
assert all(os.wait()[1] == 0 for _ in range(32))
"""
        self.run_program("python3", "-B", "-c", ranks)
        # Each rank may greet the worker once. Only one starts it for the sources.
        parents = starts.read_text().split()
        self.assertEqual(len({parent for parent in parents if parents.count(parent) > 1}), 1)

    def test_a_probe_that_times_out_or_is_restricted_leaves_the_good_host(self):
        self.rigfit("probe")
        good = self.saved()
        self.assertEqual(len(good), 1)
        # On a busy machine, quick workers might answer before any limit is looked at.
        self.write_program("slowly", 'sleep 60; exec "$@"')
        self.env["RIGFIT_LAUNCHER"] = str(self.folder / "slowly")
        timed_out = self.record("probe", "--timeout", "10ms")
        del self.env["RIGFIT_LAUNCHER"]
        self.assertIn("timeout", [state["status"] for state in timed_out["backends"].values()])
        self.assertEqual(self.saved(), good)
        self.run_program("sh", "-c", 'ulimit -n 200; exec "$0" probe', RIGFIT)
        self.assertEqual(len(self.saved()), 2)
        self.assertLessEqual(good.items(), self.saved().items())

    def test_a_stored_profile_chooses_the_default_device(self):
        self.need((Path(self.env.get("STANDINS", "")) / "libcuda.so.1").exists(), "the stand-in drivers")
        del self.env["CUDA_VISIBLE_DEVICES"]
        self.env["LD_LIBRARY_PATH"] = self.env["STANDINS"]
        self.env["STANDIN_MACHINE"] = str(ROOT / "tests/machines/rtx4060ti-x2.json")
        host = self.record("probe")
        first, second, _ = host["ranking"]["devices"]
        figure = {"backend": "cuda", "name": "compute.fp32", "unit": "FLOP/s", "method": "fma/1"}
        figures = [{**figure, "device": first, "value": 1e13}, {**figure, "device": second, "value": 2e13}]
        profile = {"format": "rigfit.profile", "version": 1, "host": host, "measurements": figures}
        self.rigfit("profile", "--device", "cpu", "--only", "compute.fp32")  # for the file's name
        next((self.folder / "home/profiles").glob("*.json")).write_text(json.dumps(profile))
        ranking = self.record("probe")["ranking"]
        self.assertEqual((ranking["devices"][0], ranking["basis"]), (second, "measured"))
        self.assertIn("the default, since it measured 2.00 times", self.rigfit("probe").stdout)

    def test_the_chosen_rocm_beats_a_newer_one_that_is_only_installed(self):
        standins = Path(self.env.get("STANDINS", ""))
        library = next(standins.glob("libamdhip64.so*"), None)
        self.need(library, "the stand-in drivers")
        for major in (6, 7):
            (self.folder / f"{major}/lib").mkdir(parents=True)
            shutil.copy(library, self.folder / f"{major}/lib/libamdhip64.so.{major}")
        self.env["STANDIN_MACHINE"] = str(ROOT / "tests/machines/rx7800xt.json")
        self.env.update(ROCM_PATH=str(self.folder / "6"), CONDA_PREFIX=str(self.folder / "7"))
        self.assertEqual(self.record("probe")["backends"]["hip"]["library"], f"{self.folder}/6/lib/libamdhip64.so.6")


if __name__ == "__main__":
    unittest.main()
