"""Every stored file, damaged in every way, and as a later release would write it."""

import json
import random
import re
import subprocess
import unittest

from bed import RIGFIT
from store_bed import APPLICATION, RELEASED, SHARE, TAKE_OVER, TUNE, StoreBed, outcome, profile

FOLDER = None  # in place of the file


def damages(sound):
    header = {key: json.JSONDecoder().raw_decode(sound.decode())[0][key] for key in ("format", "version")}
    return {
        "truncated": sound[:-3],
        "garbage": random.Random(1).randbytes(300),
        "empty": b"",
        "zeroed": bytes(len(sound)),
        "another format": sound.replace(b'"rigfit.', b'"other.', 1),
        "a list": b"[1, 2]\n",
        "wrong shape": json.dumps({**header, "host": 1, "work": 1}).encode()
        + (b"\n{}\n" if "journal" in header["format"] else b"\n"),
        "a folder": FOLDER,
    }


class Damage(StoreBed):
    def each_damage(self, pattern, check):
        file = self.only(pattern)
        self.take_runs()
        start = self.snapshot()
        for name, contents in damages(start[file]).items():
            with self.subTest(name):
                self.restore(start)
                file.unlink()
                file.mkdir() if contents is FOLDER else file.write_bytes(contents)
                kept = check(file)
                self.assertEqual(FOLDER if kept.is_dir() else kept.read_bytes(), contents)
        self.restore(start)
        return file

    def set_aside_by(self, command, file):
        done = self.run_program(*command)
        self.assertIn(f"kept as {file}.unreadable", done.stderr)
        self.assertNotIn("warning", self.run_program(*command).stderr)
        return json.loads(done.stdout), file.with_name(file.name + ".unreadable")

    def expect_newer_to_stay(self, file, command, status):
        newer = re.sub(rb'("version": ?)1', rb"\g<1>2", file.read_bytes(), count=1)
        file.write_bytes(newer)
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=240)
        self.assertEqual((done.returncode, file.read_bytes()), (status, newer), done.stderr)
        self.assertEqual(list(self.folder.rglob("*.unreadable")), [])
        if command is not APPLICATION:
            self.assertRegex(done.stderr, f"{re.escape(file.name)}:.*version 2 is newer")

    def expect_tuning_to_mend(self, pattern, newer_status=2, read=lambda file: None):
        expected = outcome(self.output(*TUNE))

        def check(file):
            read(file)
            tuning, kept = self.set_aside_by(TUNE, file)
            self.assertEqual(outcome(tuning), expected)
            return kept

        self.expect_newer_to_stay(self.each_damage(pattern, check), TUNE, newer_status)

    def test_profile(self):
        figures = "defaults.n = 1\n[[class]]\nname = 'fast'\nwhen = 'measured(\"compute.fp32\") > 1'\nset.n = 2\n"
        command = profile("compute.fp32")
        self.run_program(*command)

        def check(file):
            self.assertIn(file.name, self.rigfit("profile", "--show", status=2).stderr)
            self.assertIn(file.name, self.rigfit("resolve", self.write("figures.toml", figures)).stderr)
            return self.set_aside_by(command, file)[1]

        self.expect_newer_to_stay(self.each_damage("home/profiles/*.json", check), command, 3)

    def test_history_of_a_profile(self):
        command = profile("compute.fp32")
        self.run_program(*command)

        def check(file):
            self.rigfit("profile", "--show")
            return self.set_aside_by(command, file)[1]

        self.expect_newer_to_stay(self.each_damage("home/profiles/*.history", check), command, 0)

    def test_saved_host(self):
        answer = self.run_program(*APPLICATION).stdout

        def check(file):
            self.assertEqual(self.run_program(*APPLICATION).stdout, answer)
            self.assertEqual(json.loads(file.read_text())["format"], "rigfit.host")
            return file.with_name(file.name + ".unreadable")

        self.expect_newer_to_stay(self.each_damage("home/hosts/*.json", check), APPLICATION, 0)

    def test_tuned_result(self):
        def read(file):
            done = self.rigfit("resolve", RELEASED / "demo.toml", "--json")
            self.assertIn(file.name, done.stderr)
            self.assertNotEqual(json.loads(done.stdout)["sources"]["x"]["level"], "tuned")

        self.expect_tuning_to_mend("home/tuned/*/*.json", read=read)

    def test_tuning_record(self):
        self.expect_tuning_to_mend(
            "home/journals/*/tuning.json",
            read=lambda file: self.assertIn(file.name, self.rigfit("promote", file, status=2).stderr),
        )

    def test_journal(self):
        self.expect_tuning_to_mend("home/journals/*/journal.jsonl")

    def test_hash_of_a_file(self):
        self.write("weights.txt", "weights" * 100_000)
        self.run_program(*TUNE)
        for note in self.folder.glob("home/hashes/*"):
            expected = outcome(self.output(*TUNE))
            note.write_text("damaged")
            tuning, kept = self.set_aside_by(TUNE, note)
            self.assertEqual((outcome(tuning), kept.read_text()), (expected, "damaged"))
            kept.unlink()
        self.expect_newer_to_stay(note, TUNE, 0)

    def test_list_of_a_journals_inputs(self):
        self.write("job.toml", self.read("job.toml").replace("']", "', 'data.txt']"))
        self.write("data.txt", "data")
        self.expect_tuning_to_mend("home/journals/*/inputs.json")

    def test_one_bad_line_of_a_journal_costs_one_run(self):
        expected = outcome(self.output(*TUNE))
        self.take_runs()
        journal = self.only("home/journals/*/journal.jsonl")
        journal.write_text(journal.read_text().replace('"value":50.0', '"value":null', 1))
        done = self.run_program(*TUNE)
        self.assertRegex(done.stderr, r"journal.jsonl:\d: a trial that passed has no value")
        self.assertEqual(outcome(json.loads(done.stdout)), expected)
        self.assertEqual([run for run in self.take_runs() if run != "4"], ["2"])  # 4 meets it in the finals

    def test_a_line_with_a_later_releases_status_stays_in_the_journal(self):
        expected = outcome(self.output(*TUNE))
        journal = self.only("home/journals/*/journal.jsonl")
        journal.write_text(journal.read_text().replace('"status":"wrong"', '"status":"eclipsed"'))
        done = self.run_program(*TUNE)
        self.assertEqual(outcome(json.loads(done.stdout)), expected)
        self.assertIn("eclipsed", journal.read_text())
        self.assertEqual(list(self.folder.rglob("*.unreadable")), [])

    def test_baselines_output(self):
        start = self.snapshot()
        expected = outcome(self.output(*TUNE))
        self.restore(start)
        self.run_program(*TUNE, "--budget", "1")

        def check(file):
            tuning, kept = self.set_aside_by(TUNE, file)
            self.assertEqual(outcome(tuning), expected)
            return kept

        self.expect_newer_to_stay(self.each_damage("home/journals/*/reference-output", check), TUNE, 2)

    def test_pieces_of_a_shared_search(self):
        expected = outcome(self.output(*SHARE))

        def check(file):
            done = self.run_program(*TAKE_OVER)
            self.assertIn(file.name, done.stderr)
            self.assertEqual(outcome(json.loads(done.stdout)), expected)
            if file.name.startswith("trial"):
                self.assertEqual(self.take_runs(), [str(works[file.name]["x"])])
            return file

        works = {file.name: json.loads(file.read_text())["work"] for file in self.folder.glob("shared/*/trial-*")}
        for name in ("trial-000000.0", "trial-000002.0", "finals-4.0"):
            file = self.each_damage(f"shared/*/{name}", check)
        self.expect_newer_to_stay(file, TAKE_OVER, 2)

    def test_settings_that_promote_would_add_to(self):
        promote = [RIGFIT, "promote", RELEASED / "tuning.json", "--out", "demo.toml"]
        file = self.folder / "demo.toml"
        for contents in (b'app = "de', random.Random(1).randbytes(300), b'{"app": "demo"}', b"defaults = 3\n"):
            file.write_bytes(contents)
            self.assertIn("demo.toml", self.run_program(*promote, status=2).stderr)
            self.assertEqual(file.read_bytes(), contents)
        file.write_text("version = 2\n")
        self.assertIn("version 2 is newer", self.run_program(*promote, status=2).stderr)
        self.assertEqual(file.read_text(), "version = 2\n")


unittest.main()
