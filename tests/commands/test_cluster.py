import json
import os
import shlex
import signal
import subprocess
import unittest
from collections import Counter

import slurm
from bed import RIGFIT, ROOT, Bed

# Each run logs who made it. With STALL set, any but the baseline hangs.
JOB = """app = "demo"
space.x = {from = 1, to = 40}
baseline.x = 1
search.budget = 12
metric.regex = 'cost (\\d+)'
gate = {same_output = true, ignore = 'cost \\d+'}
command.run = ["sh", "-c", '''echo "$1 $2" >>runs; sleep 0.2
    if [ -n "$STALL" ] && [ $1 != 1 ]; then touch stalled; sleep 60; fi
    echo "cost $((($1 - 17) * ($1 - 17) + 5))"''', "sh", "{x}", "{task}"]
"""
TUNE = [RIGFIT, "tune", "job.toml", "--share", "shared", "--lease", "3s", "--quiet"]


class Shared(Bed):
    def setUp(self):
        super().setUp()
        self.write("job.toml", JOB)

    def runs(self):
        return [line.split() for line in (self.folder / "runs").read_text().splitlines()]

    def expect_divided(self, repeated=0):
        (file,) = self.folder.glob("shared/*/tuning.json")
        record = json.loads(file.read_text())
        self.assertEqual(
            (record["verdict"], len({trial["config"]["x"] for trial in record["trials"]})), ("improved", 12)
        )
        search, finals = self.runs()[: 12 + repeated], self.runs()[12 + repeated :]
        self.assertEqual(sorted(Counter(x for x, _ in search).values()), [1] * (12 - repeated) + [2] * repeated)
        self.assertGreater(len({task for _, task in search}), 1)
        self.assertEqual(len({task for _, task in finals}), 1)

    def start_task(self, *prefix, **variables):
        task = subprocess.Popen(
            [*prefix, *TUNE], cwd=self.folder, env={**self.env, **variables}, stdout=subprocess.DEVNULL
        )
        self.addCleanup(task.wait)
        self.addCleanup(task.kill)
        return task


class WithoutAScheduler(Shared):
    def test_a_killed_tasks_trial_is_taken_up(self):
        victim = self.start_task(STALL="any")
        slurm.wait_until((self.folder / "stalled").exists, lambda: "no trial started")
        others = [self.start_task(), self.start_task()]
        victim.send_signal(signal.SIGKILL)
        self.assertEqual([task.wait(120) for task in others], [0, 0])
        self.expect_divided(repeated=1)
        before = self.runs()
        self.run_program(*TUNE)
        self.assertEqual(self.runs(), before)

    def test_unlike_devices_never_mix(self):
        cpus = os.sched_getaffinity(0)
        if len(cpus) < 2:
            self.skipTest("it takes two CPUs to differ")
        self.assertEqual(
            [task.wait(120) for task in (self.start_task(), self.start_task("taskset", "-c", str(min(cpus))))], [0, 0]
        )
        records = [json.loads(file.read_text()) for file in self.folder.glob("shared/*/tuning.json")]
        self.assertEqual([len(record["trials"]) for record in records], [12, 12])

    def test_an_output_file_that_tasks_would_share_is_refused(self):
        self.write("job.toml", JOB + 'command.outputs = ["result.txt"]')
        self.assertIn("{task}", self.run_program(*TUNE, status=2).stderr)


class OnSlurm(Shared):
    def setUp(self):
        super().setUp()
        self.need(slurm.is_installed(), "slurm-wlm and munge")
        cluster = slurm.cluster(self.folder / "slurm")
        self.env.update(cluster.__enter__(), PATH=f"{os.path.dirname(RIGFIT)}:{os.environ['PATH']}")
        self.addCleanup(cluster.__exit__, None, None, None)

    def test_each_task_profiles_the_card_that_it_was_given(self):
        self.use_small_card()
        self.env["STANDIN_MACHINE"] = str(ROOT / "tests/machines/a100-x4.json")
        profile = 'rigfit profile --only launch.enqueue --budget 50ms --out-dir "out put"'
        task = f"CUDA_VISIBLE_DEVICES=$SLURM_PROCID exec {profile}"
        self.run_program("srun", "-N2", "-n4", "sh", "-c", task)
        files = sorted((self.folder / "out put").iterdir())
        self.assertEqual([file.name[:2] for file in files], ["n1", "n1", "n2", "n2"])
        measured = [[row["device"] for row in json.loads(file.read_text())["measurements"]] for file in files]
        self.assertEqual(len({device for (device,) in measured}), 4)
        self.assertEqual(self.record("compare", "out put", "--threshold", "0.999")["groups"][0]["devices"], 4)

    def test_the_example_tunes_over_two_nodes(self):
        self.run_program(
            "sbatch",
            "--wait",
            "-N2",
            "--ntasks-per-node=1",
            ROOT / "examples/cluster/tune.sbatch",
            "job.toml",
            "shared",
        )
        self.expect_divided()
        self.assertEqual({task[:2] for _, task in self.runs()}, {"n1", "n2"})

    def test_an_array_survives_a_killed_task(self):
        first_stalls = '[ "$SLURM_ARRAY_TASK_ID" = 0 ] && export STALL=any || until [ -e stalled ]; do sleep 0.1; done'
        script = f"{first_stalls}; exec {shlex.join(TUNE)}"
        job = self.run_program("sbatch", "--parsable", "--array=0-2", "--wrap", script).stdout.strip()
        slurm.wait_until((self.folder / "stalled").exists, lambda: "no trial started")
        self.run_program("scancel", "--signal=KILL", "--full", f"{job}_0")
        slurm.wait_until(lambda: not self.run_program("squeue", "-h").stdout, lambda: "the array did not end", 180)
        self.expect_divided(repeated=1)


unittest.main()
