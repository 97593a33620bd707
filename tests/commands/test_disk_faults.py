"""kill -9 and a full disk at numbered points of a command's writes (see disk_faults.cpp), and many writers at once."""

import json
import os
import random
import signal
import subprocess
import time
import unittest
from collections import Counter
from pathlib import Path

from bed import RIGFIT
from store_bed import APPLICATION, RELEASED, SHARE, TAKE_OVER, TUNE, StoreBed, outcome, profile

WRITERS = 16


class Faults(StoreBed):
    def setUp(self):
        super().setUp()
        self.library = Path(os.environ["DISK_FAULTS"])
        self.env["LD_LIBRARY_PATH"] = str(self.library.parent)  # LD_PRELOAD cannot hold a space

    def run_with(self, fault, command):
        variables = {
            "DISK_FAULT": fault,
            "LD_PRELOAD": self.library.name,
            "ASAN_OPTIONS": self.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }
        env = {**self.env, **variables}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=240)

    def sweep(self, command, check, kills=None, full_disks=None):
        """Calls `check` after each fault, at that many seeded points or else at all, from the present state."""
        start = self.snapshot()
        self.restore(start)
        points = range(1, 1 + int(self.run_with("count", command).stderr.split()[-1]))
        draw = random.Random(1)
        for kind, count in (("kill", kills), ("full", full_disks)):
            for point in draw.sample(points, min(count or len(points), len(points))):
                with self.subTest(f"{kind} {point} of {len(points)}"):
                    self.restore(start)
                    done = self.run_with(f"{kind} {point}", command)
                    self.assertIn(done.returncode, [-signal.SIGKILL] if kind == "kill" else [0, 3], done.stderr)
                    if done.returncode == 3:
                        self.assertIn("No space left on device", done.stderr)
                    if kind == "full":
                        self.assertEqual(list(self.folder.rglob("*.tmp")), [])
                    self.expect_whole_files()
                    check(done)

    def expect_whole_files(self):
        for file in [*self.folder.rglob("*.json"), *self.folder.glob("shared/*/[tf]*-*")]:
            self.assertIn("version", json.loads(file.read_text()), file)

    def quietly(self, *command):
        done = self.run_program(*command)
        self.assertNotIn("warning", done.stderr)
        return json.loads(done.stdout)

    def expect_resumed(self, command, expected, expected_runs, may_repeat):
        before = self.take_runs()
        self.assertEqual(outcome(self.output(*command)), outcome(expected))
        repeated = Counter(before + self.take_runs()) - Counter(expected_runs)
        self.assertEqual(repeated - Counter(may_repeat(before)), Counter())
        self.assertEqual(json.loads(self.only("home/tuned/*/*.json").read_text())["values"], {"x": 4})


class Interrupted(Faults):
    def test_tuning_repeats_only_the_run_that_was_being_written(self):
        start = self.snapshot()
        expected, runs = self.output(*TUNE), self.take_runs()
        self.restore(start)
        self.sweep(TUNE, lambda _: self.expect_resumed(TUNE, expected, runs, lambda before: before[-1:]), 70, 20)

    def test_shared_tuning_repeats_only_that_run_and_unfinished_finals(self):
        start = self.snapshot()
        expected, runs = self.output(*SHARE), self.take_runs()
        self.restore(start)

        def may_repeat(before):
            return before[len(expected["trials"]) :] or before[-1:]

        # A long lease, so that no sign of life moves the points.
        self.sweep(
            [*SHARE, "--lease", "1h"], lambda _: self.expect_resumed(TAKE_OVER, expected, runs, may_repeat), 100, 15
        )

    def test_mending_a_journal_loses_none_of_its_sound_lines(self):
        expected = self.output(*TUNE)
        self.take_runs()
        with self.only("home/journals/*/journal.jsonl").open("a") as journal:
            journal.write('{"torn')

        def check(_):
            self.expect_resumed(TUNE, expected, [], lambda _: [])
            self.assertTrue(next(self.folder.glob("home/journals/*/*.unreadable")).read_text().endswith('{"torn'))

        self.sweep(TUNE, check, 24, 8)

    def test_an_earlier_winner_serves_until_the_new_one_is_whole(self):
        job = (self.folder / "job.toml").read_text()
        self.write("job.toml", job.replace("[1, 2, 3, 4]", "[1, 2]"))
        self.run_program(*TUNE, "--out", "out.json")
        self.write("job.toml", job)
        self.run_program(*TUNE)
        winner = self.only("home/tuned/*/*.json")
        winner.write_text(winner.read_text().replace('"x": 4', '"x": 2'))
        seen = set()

        def check(done):
            x = self.quietly(RIGFIT, "resolve", "demo", "--context", "size=8", "--json")["values"]["x"]
            self.assertIn(x, [4] if done.returncode == 0 else [2, 4])
            seen.add((x, json.loads((self.folder / "out.json").read_text())["best"]["config"]["x"]))

        self.sweep([*TUNE, "--out", "out.json"], check)
        self.assertEqual(seen, {(2, 2), (4, 2), (4, 4)})

    def test_earlier_figures_survive_a_new_profile(self):
        (earlier,) = self.output(*profile("compute.fp32"))["measurements"]

        def check(done):
            figures = self.quietly(RIGFIT, "profile", "--show", "--json")["measurements"]
            self.assertIn(earlier, figures)
            if done.returncode >= 0:
                self.assertEqual(len(json.loads(done.stdout)["measurements"]), 1)
                self.assertEqual(len(figures), 1 if "profiles" in done.stderr and done.returncode else 2, done.stderr)

        self.sweep([*profile("compute.fp64"), "--out", "out.json"], check, 12, 12)

    def test_an_application_starts_whatever_became_of_the_saved_host(self):
        def check(done):
            self.assertNotEqual(done.returncode, 3)
            self.assertIn("from <embedded>", self.run_program(*APPLICATION).stdout)
            self.assertEqual(json.loads(self.only("home/hosts/[!.]*").read_text())["format"], "rigfit.host")

        self.sweep(APPLICATION, check)

    def test_promoting_leaves_the_old_settings_or_the_new(self):
        old = 'app = "demo"\ncontext.size = 8\ndefaults.x = 1  # by hand\n'
        promote = [RIGFIT, "promote", RELEASED / "tuning.json", "--out", "demo.toml"]
        self.write("demo.toml", old)
        self.run_program(*promote)
        new = (self.folder / "demo.toml").read_text()
        self.write("demo.toml", old)

        def check(done):
            self.assertIn(
                (self.folder / "demo.toml").read_text(), {0: [new], 3: [old]}.get(done.returncode, [old, new])
            )

        self.sweep(promote, check)

    def test_a_draft_goes_once_it_is_old_and_other_files_stay(self):
        export = [RIGFIT, "export", RELEASED / "host.json", "--to", "json", "--out"]

        def abandon(name):
            # The point depends on the build: a sanitizer's runtime makes calls of its own.
            for point in range(1, 30):
                self.run_with(f"kill {point}", [*export, name])
                if any(self.folder.glob(f".{name}.*.tmp")):
                    break
            return self.only(f".{name}.*.tmp")

        old = abandon("old.json")
        strangers = self.folder / self.write(".old.json.12-34.tmp", "")
        for file in (old, strangers):
            os.utime(file, (time.time() - 2 * 3600,) * 2)
        young = abandon("young.json")
        self.run_program(*export, "other.json")
        self.assertEqual(set(self.folder.glob(".*.tmp")), {young, strangers})


class ManyWriters(Faults):
    def together(self, commands):
        options = {"cwd": self.folder, "env": self.env, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        writers = [subprocess.Popen(command, text=True, **options) for command in commands]
        for writer in writers:
            self.addCleanup(writer.kill)
        results = [writer.communicate(timeout=240) for writer in writers]
        self.assertEqual([writer.returncode for writer in writers], [0] * len(writers), results)
        self.expect_whole_files()
        return results

    def test_every_profile_is_merged_and_a_damaged_one_is_set_aside_once(self):
        self.run_program(*profile("compute.fp32"))
        self.only("home/profiles/*.json").write_text("damaged")
        gemm = [*profile("gemm"), "--dtype", "fp32", "--shape"]
        self.together([*gemm, f"{m}x8x8"] for m in range(1, WRITERS + 1))
        figures = self.quietly(RIGFIT, "profile", "--show", "--json")["measurements"]
        self.assertEqual({figure["params"]["m"] for figure in figures}, set(range(1, WRITERS + 1)))
        self.assertEqual(self.only("home/profiles/*.unreadable*").read_text(), "damaged")

    def test_every_winner_is_stored_and_every_promotion_kept(self):
        sizes = range(1, WRITERS + 1)
        self.together([*TUNE, "--context", f"size={size}", "--out", f"{size}.json"] for size in sizes)
        results = self.quietly(RIGFIT, "tuned", "list", "--json")["results"]
        self.assertEqual(sorted(result["context"]["size"] for result in results), list(sizes))
        self.together([RIGFIT, "promote", f"{size}.json", "--out", "demo.toml"] for size in sizes)
        self.assertEqual((self.folder / "demo.toml").read_text().count("[[recipe]]"), WRITERS)
        self.rigfit("check", "demo.toml")

    def test_tasks_on_one_board_run_nothing_twice(self):
        expected, runs = self.output(*TUNE), self.take_runs()
        self.only("home/tuned/*/*.json").write_text("damaged")
        for out, _ in self.together([[*SHARE, "--lease", "1h"]] * WRITERS):
            self.assertEqual(outcome(json.loads(out)), outcome(expected))
        self.assertEqual(Counter(self.take_runs()), Counter(runs))
        self.assertEqual(self.only("home/tuned/*/*.unreadable*").read_text(), "damaged")

    def test_applications_that_start_together_save_one_host(self):
        self.run_program(*APPLICATION)
        host = self.only("home/hosts/*.json")
        host.write_text("damaged")
        self.assertEqual(len(set(self.together([APPLICATION] * WRITERS))), 1)
        self.assertEqual(self.only("home/hosts/*.unreadable*").read_text(), "damaged")
        self.assertTrue(host.exists())


unittest.main()
