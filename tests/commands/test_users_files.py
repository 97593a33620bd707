"""rigfit removes or replaces only what it made."""

import json
import os
import resource
import signal
import stat
import subprocess
import unittest
from pathlib import Path

from bed import RIGFIT, Bed, machine

JOB = "app = 'demo'\nspace.x = [1, 2]\nmetric.regex = 'v=(.)'\ncommand.run = ['echo', 'v={x}']\n"


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z " not in status.read_text()


class Outputs(Bed):
    def job(self, script, more):
        self.write("bench.sh", script)
        return self.write("job.toml", JOB.replace("'echo', 'v={x}'", "'sh', 'bench.sh', '{x}'") + more)

    def test_a_file_that_was_there_survives_and_cannot_pass_for_a_trials_work(self):
        self.write("model.bin", "the right answer\n")
        script = "[ $1 = 1 ] || echo the right answer >model.bin; echo v=$1"
        record = self.record("tune", self.job(script, "baseline.x = 2\ngate.file = 'model.bin'"))
        self.assertEqual([trial["status"] for trial in record["trials"]], ["ok", "wrong"])
        self.assertEqual(self.read("model.bin"), "the right answer\n")
        self.assertEqual(list(self.folder.glob("*kept*")), [])

    def test_so_do_a_folder_a_link_and_a_device(self):
        self.write("checkpoints/epoch-9", "a week of training")
        self.write("elsewhere", "linked")
        (self.folder / "latest").symlink_to("elsewhere")
        os.mkfifo(self.folder / "pipe")
        script = "mkdir checkpoints && echo $1 | tee checkpoints/epoch-1 >latest && echo v=$1"
        record = self.record("tune", self.job(script, "command.outputs = ['checkpoints', 'latest', 'pipe']"))
        self.assertEqual([trial["status"] for trial in record["trials"]], ["ok", "ok"])
        self.assertEqual(os.listdir(self.folder / "checkpoints"), ["epoch-9"])
        self.assertEqual((os.readlink(self.folder / "latest"), self.read("latest")), ("elsewhere", "linked"))
        self.assertTrue((self.folder / "pipe").is_fifo())

    def test_a_trial_that_cleans_up_first_does_not_take_it_along(self):
        self.write("ck", "mine")
        self.write("build/ck", "mine too")
        script = "rm -rf ck* build; echo new >ck; echo v=$1"
        self.rigfit("tune", self.job(script, "command.outputs = ['ck', 'build/ck']"))
        self.assertEqual((self.read("ck"), self.read("build/ck")), ("mine", "mine too"))

    def test_the_jobs_own_folder_is_no_output(self):
        self.assertIn("holds the job", self.rigfit("tune", self.job("", "command.outputs = ['.']"), status=2).stderr)

    def test_it_comes_back_however_the_run_ends(self):
        job = self.job("echo $$ >pid; echo partial >model.bin; exec sleep 60", "command.outputs = ['model.bin']")
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            with self.subTest(ending):
                self.write("model.bin", "mine")
                self.write("pid", "")
                run = self.start("tune", job)
                self.wait_for(lambda: self.read("pid") and (self.folder / "model.bin").exists())
                run.send_signal(ending)
                self.assertEqual(run.wait(30), -ending if ending == signal.SIGKILL else 130)
                self.wait_for(lambda: not (self.folder / ".model.bin.rigfit-kept").exists())
                self.assertEqual(self.read("model.bin"), "mine")
                self.assertFalse(is_alive(self.read("pid").strip()))

    def test_after_a_power_cut_nothing_is_lost(self):
        job = self.job("echo $1 >model.bin; echo v=$1", "command.outputs = ['model.bin']")
        self.write(".model.bin.rigfit-kept", "mine")
        self.rigfit("tune", job)
        self.assertEqual(self.read("model.bin"), "mine")
        self.write(".model.bin.rigfit-kept", "older")
        self.assertIn(".model.bin.rigfit-kept", self.rigfit("tune", job, "--fresh").stderr)
        self.assertEqual((self.read("model.bin"), self.read(".model.bin.rigfit-kept")), ("mine", "older"))


class Interrupts(Bed):
    def test_a_trial_that_a_signal_to_the_whole_job_ended_is_run_again(self):
        self.write("t.sh", "if [ $1 = 1 ] && mkdir once; then echo $$ $PPID >pids; sleep 60; fi; echo v=$1")
        tune = ["tune", "-p", "x=1,2", "--metric", "v=(.)", "--", "sh", "t.sh", "{x}"]
        run = self.start(*tune)
        self.wait_for(lambda: (self.folder / "pids").exists() and self.read("pids"))
        for pid in [*map(int, self.read("pids").split()), run.pid]:
            os.kill(pid, signal.SIGTERM)
        self.assertEqual(run.wait(30), 130)
        self.assertEqual(self.record(*tune)["best"]["config"], {"x": 1})

    def test_hashing_and_reading_from_a_pipe_give_way(self):
        with open(self.folder / "model.bin", "wb") as model:
            model.truncate(2**42)
        self.write("job.toml", JOB + "depends = ['model.bin']")
        os.mkfifo(self.folder / "prior.json")
        for more in ([], ["--prior", "prior.json"]):
            run = self.start("tune", "job.toml", *more)
            status = Path(f"/proc/{run.pid}/status")
            self.wait_for(lambda: int(status.read_text().split("SigCgt:")[1].split()[0], 16) & 2)  # noqa: B023
            with self.assertRaises(subprocess.TimeoutExpired):
                run.wait(1)
            run.terminate()
            self.assertEqual(run.wait(30), 130)


class Out(Bed):
    def setUp(self):
        super().setUp()
        self.rigfit("tune", self.write("job.toml", JOB), "--out", "record.json")
        self.write("profile.json", machine())

    def writers(self):
        exports = [("profile.json", to) for to in ("prometheus", "nfd", "csv", "markdown", "mesh-llm", "json", "cbor")]
        return [
            ["tune", "job.toml"],
            ["report", "record.json"],
            ["profile", "--only", "compute.fp32", "--budget", "10ms"],
            *(["export", file, "--to", to] for file, to in [*exports, ("record.json", "t4")]),
        ]

    def test_only_an_earlier_output_of_the_same_kind_is_replaced(self):
        for number, command in enumerate(self.writers()):
            with self.subTest(command):
                for _ in range(2):
                    self.rigfit(*command, "--out", f"{number}.out")
                for text in ("my notes\n", '{"format": "mine"}', "x,time_ms\n1,2\n", "<!DOCTYPE html>\n"):
                    self.assertIn("mine", self.rigfit(*command, "--out", self.write("mine", text), status=2).stderr)
                    self.assertEqual(self.read("mine"), text)
                self.rigfit(*command, "--out", self.write("mine", ""))
        self.assertIn("is a profile record", self.rigfit("tune", "job.toml", "--out", "profile.json", status=2).stderr)

    def test_an_input_is_not_replaced_under_any_of_its_names(self):
        before = self.read("record.json")
        (self.folder / "link.json").symlink_to("record.json")
        os.link(self.folder / "record.json", self.folder / "hard.json")
        for out in ("record.json", "link.json", "hard.json"):
            self.rigfit("export", "record.json", "--to", "json", "--redact", "--out", out, status=2)
            self.rigfit("tune", "job.toml", "--prior", "record.json", "--out", out, status=2)
        self.assertEqual(self.read("record.json"), before)

    def test_a_read_only_file_stays_even_for_root(self):
        self.rigfit("promote", "record.json", "--out", "demo.toml")
        for file, command in (("record.json", ["tune", "job.toml"]), ("demo.toml", ["promote", "record.json"])):
            (self.folder / file).chmod(0o444)
            self.assertIn("read-only", self.rigfit(*command, "--out", file, status=2).stderr)

    def test_standard_output_is_written_where_it_stands(self):
        for name in ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"):
            self.write("log", "earlier\n")
            script = f'{{ "$0" export record.json --to csv --out {name}; echo later; }} >>log'
            self.run_program("sh", "-c", script, RIGFIT)
            self.assertEqual(
                self.read("log"), f"earlier\n{self.rigfit('export', 'record.json', '--to', 'csv').stdout}later\n"
            )

    def test_a_pipe_a_device_and_a_dangling_link_are_written_through(self):
        os.mkfifo(self.folder / "pipe")
        run = self.start("promote", "record.json", "--out", "pipe")
        self.assertIn("[[recipe]]", self.read("pipe"))
        self.assertEqual(run.wait(30), 0)
        self.assertIn("No space", self.rigfit("report", "record.json", "--out", "/dev/full", status=3).stderr)
        (self.folder / "link").symlink_to("new.html")
        self.rigfit("report", "record.json", "--out", "link")
        self.assertIn("rigfit report", self.read("new.html"))

    def test_a_closed_standard_output_does_not_cost_the_file(self):
        self.run_program("sh", "-c", '"$0" tune job.toml --out new.json >&-', RIGFIT, status=3)
        self.assertEqual(json.loads(self.read("new.json"))["best"]["config"], {"x": 1})

    def test_a_size_limit_gives_a_message_and_leaves_no_draft(self):
        (self.folder / "out").mkdir()
        for command in (["report"], ["export", "--to", "json"], ["promote"]):
            done = subprocess.run(
                [RIGFIT, *command, "record.json", "--out", "out/result"],
                cwd=self.folder,
                env=self.env,
                capture_output=True,
                text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
            )
            self.assertEqual((done.returncode, os.listdir(self.folder / "out")), (3, []))
            self.assertIn("out/result", done.stderr)


class Promote(Bed):
    def setUp(self):
        super().setUp()
        self.rigfit("tune", self.write("job.toml", JOB), "--out", "record.json")
        self.tuned = json.loads(self.read("record.json"))
        self.file = self.folder / "demo.toml"

    def test_the_file_keeps_its_encoding_and_line_endings(self):
        for encoding, mark, ending in (
            ("utf-8", "\ufeff", "\r\n"),
            ("utf-16-le", "\ufeff", "\r\n"),
            ("utf-16-be", "\ufeff", "\n"),
        ):
            own = f"{mark}# \u00e9\u0a0d{ending}defaults.x = 2".encode(encoding)
            self.file.write_bytes(own)
            for _ in range(2):
                self.rigfit("promote", "record.json", "--out", "demo.toml")
            text = self.file.read_bytes().decode(encoding)
            self.assertTrue(self.file.read_bytes().startswith(own))
            self.assertEqual((text.count("[[recipe]]"), text.count(ending)), (1, text.count("\n")))
            self.assertEqual("\r" in text, "\r" in ending)

    def test_the_file_keeps_its_mode_owner_and_other_names(self):
        self.write("demo.toml", "defaults.x = 2\n")
        owner = (4242, 4243) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        os.chown(self.file, *owner)
        self.file.chmod(0o660)
        self.rigfit("promote", "record.json", "--out", "demo.toml")
        status = self.file.stat()
        self.assertEqual((stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid), (0o660, *owner))
        os.link(self.file, self.folder / "twin.toml")
        self.write("other.json", {**self.tuned, "job": "other"})
        self.rigfit("promote", "other.json", "--out", "demo.toml")
        self.assertEqual(self.read("twin.toml").count("[[recipe]]"), 2)

    def test_promotions_from_separate_stores_all_arrive(self):
        self.write("demo.toml", "[defaults]\nx = 2\n" + "".join(f"key{n} = {n}\n" for n in range(2000)))
        runs = []
        for n in range(16):
            self.env["RIGFIT_HOME"] = str(self.folder / f"home{n}")
            record = self.write(f"{n}.json", {**self.tuned, "hardware": {"name": f"Card {n}"}})
            runs.append(self.start("promote", record, "--out", "demo.toml"))
        self.assertEqual([run.wait(120) for run in runs], [0] * 16)
        self.assertEqual(self.read("demo.toml").count("[[recipe]]"), 16)
        self.assertEqual(list(self.folder.glob(".*")), [])


unittest.main()
