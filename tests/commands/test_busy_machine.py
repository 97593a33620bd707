"""Other programs on the CPUs do not decide a tuning or a comparison."""

import json
import os
import subprocess
import sys
import unittest

from bed import Bed, machine

# Slow only while the file "crowded" exists, so that the outcome rests on no timing.
WORK = """import os, sys, time
x = int(sys.argv[1])
if x == 1 and not os.path.exists("began"):
    open("began", "w").close()
    while not os.path.exists("crowded"):
        time.sleep(0.01)
    time.sleep(1)
    x = 9
    open("ending", "w").close()
print(f"v={x}")
"""


class Busy(Bed):
    def test_a_trial_that_lost_in_a_crowd_is_run_again(self):
        self.write("work.py", WORK)
        run = json.dumps([sys.executable, "work.py", "{x}"])
        job = f"app = 'demo'\nspace.x = [1]\nbaseline.x = 2\nmetric.regex = 'v=(.)'\ncommand.run = {run}"
        tuning = self.start("tune", self.write("job.toml", job), "--out", "record.json")
        self.wait_for((self.folder / "began").exists)
        rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
        try:
            self.write("crowded", "")
            self.wait_for((self.folder / "ending").exists)
        finally:
            for rival in rivals:
                rival.kill()
                rival.wait()
        self.assertEqual(tuning.wait(60), 0)
        self.assertEqual(json.loads(self.read("record.json"))["best"]["config"], {"x": 1})

    def test_a_flagged_figure_makes_no_regression(self):
        for side in (0, 1):
            profiles = [machine(), machine(speeds=(0.5,))]
            for figure in profiles[side]["measurements"]:
                figure["flags"] = ["busy"]
            files = [self.write(f"{number}.json", profile) for number, profile in enumerate(profiles)]
            comparison = json.loads(self.rigfit("compare", *files, "--json", status=2).stdout)
            self.assertEqual({row["verdict"] for row in comparison["ratios"]}, {"unjudged"})


if __name__ == "__main__":
    unittest.main()
