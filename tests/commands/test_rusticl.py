"""Mesa's rusticl on llvmpipe: its event timer does not run, and it silently cuts long loops short."""

import json
import os
import unittest
from pathlib import Path

from bed import Bed

# Beyond any core: two 512-bit FMA units at 8 GHz, and two 64-byte loads in each cycle.
HERTZ = 8e9
CEILINGS = {"compute.fp32": 64 * HERTZ, "bandwidth.read": 128 * HERTZ}
STEPS = 50000
CHAIN = f"""
__kernel void chain(__global uint* out, uint x) {{
  for (int step = 0; step < {STEPS}; ++step) x = x * x + (x >> 7) + 1;
  out[get_global_id(0)] = x;
}}
"""
JOB = """
app = "chain"
[space]
THREADS = [1, 2]
[kernel]
source = "chain.cl"
entry = "chain"
grid = ["2 // THREADS"]
block = ["THREADS"]
cache = "{cache}"
arguments = [{{ name = "out", type = "u32", count = 2, output = true }}, {{ type = "u32", value = 3 }}]
"""


class Rusticl(Bed):
    def setUp(self):
        super().setUp()
        self.need(Path(os.environ["RUSTICL"]).exists(), "rusticl")
        self.env.update(OCL_ICD_VENDORS=os.environ["RUSTICL"], RUSTICL_ENABLE="llvmpipe")

    def test_a_profile_is_timed_by_the_host(self):
        only = [word for name in CEILINGS for word in ("--only", name)]
        profile = self.record("profile", "--no-save", "--backend", "opencl", "--budget", "1s", *only)
        figures = {figure["name"]: figure for figure in profile["measurements"]}
        for name, ceiling in CEILINGS.items():
            self.assertIn("host_timed", figures[name]["flags"])
            self.assertLess(figures[name]["value"], ceiling * os.cpu_count())

    def test_a_kernel_job_is_timed_by_the_host(self):
        self.write("chain.cl", CHAIN)
        for cache in ("warm", "cold"):  # launches in batches, and one at a time
            done = self.rigfit("tune", "--json", self.write(f"{cache}.toml", JOB.format(cache=cache)))
            self.assertIn("the device's timer is missing or wrong", done.stderr)
            trials = json.loads(done.stdout)["trials"]
            self.assertEqual(len(trials), 2)
            for trial in trials:
                self.assertGreater(trial["value"], STEPS / HERTZ)

    def test_gemm_is_right_or_says_why_it_cannot_run(self):
        shapes = ["--shape", "25x67x5000", "--shape", "1x1x5001", "--dtype", "fp32"]
        text = self.rigfit("profile", "--no-save", "--backend", "opencl", "--only", "gemm", *shapes).stdout
        self.assertNotIn("wrong result", text)
        self.assertRegex(text, r"25x67x5000 fp32 (.*\n)? +rigfit .*FLOP/s")
        self.assertIn("would cut short", text)


unittest.main()
