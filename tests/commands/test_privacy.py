"""Secrets, the store's mode, --redact, and the trust in a settings file that was found."""

import json
import os
import shutil
import socket
import stat
import subprocess
import unittest
from pathlib import Path

from bed import RIGFIT, Bed, machine

# Made up, and put together here so that no scanner takes this file for a leak.
TOKEN = "hf_" + "Made0Up1For2This3Test4"
SECRETS = {
    "job": "plain-words-of-job",
    "flag": "plain-words-of-flag",
    "shell": "plain words of shell",
    "url": "pw0rdInUrl",
    "named": "4711-0815",
}
JOB = f"""app = "demo"
secrets = ["--pin"]
space.x = [1, 2, 3]
baseline.x = 2
metric.regex = 'v=(.)'
gate = {{ same_output = true, checker = ["cat"] }}
[command]
run = ["sh", "bench.sh", "{{x}}",
       "--api-key", "{SECRETS["flag"]}", "--pin={SECRETS["named"]}", "--max-tokens", "sixteen"]
env = {{ SERVICE_TOKEN = "{SECRETS["job"]}", DB = "pg://me:{SECRETS["url"]}@localhost/db", X = "{{x}}" }}
"""
SCRIPT = f"""shift; echo "$@" $SERVICE_TOKEN $DB "$MY_PASSWORD" {TOKEN}
echo v=$X; [ $X != 3 ] || {{ printf '%s%0290d' "$MY_PASSWORD" 0 >&2; exit 1; }}
"""


class Secrets(Bed):
    def setUp(self):
        super().setUp()
        self.env["MY_PASSWORD"] = SECRETS["shell"]
        self.write("bench.sh", SCRIPT)
        self.write("job.toml", JOB)

    def expect_none_in(self, text):
        self.assertEqual([secret for secret in (*SECRETS.values(), TOKEN) if secret[-8:] in text], [])

    def test_nothing_that_is_written_holds_one(self):
        done = self.rigfit("tune", "job.toml", "--out", "out/record.json")
        self.rigfit("tune", "job.toml", "--share", "out/shared")
        self.rigfit("report", "out/record.json", "--out", "out/report.html")
        for to in ("csv", "markdown", "t4", "cbor"):
            self.rigfit("export", "out/record.json", "--to", to, "--out", f"out/{to}")
        self.expect_none_in(done.stdout + done.stderr + self.rigfit("tuned", "show", "demo").stdout)
        for file in [*self.folder.glob("out/**/*"), *self.folder.glob("home/**/*")]:
            self.expect_none_in(file.read_text(errors="replace") if file.is_file() else "")
        record = json.loads(self.read("out/record.json"))
        self.assertEqual((record["best"]["config"], record["env"]["X"]), ({"x": 1}, "1"))
        self.assertIn("--max-tokens sixteen", record["apply"])

    def test_the_line_that_applies_the_winner_takes_them_from_the_shell(self):
        line = self.record("tune", "job.toml")["apply"]
        self.env["PATH"] = f"{Path(RIGFIT).parent}:{self.env['PATH']}"
        self.assertIn("API_KEY", self.run_program("bash", "-c", line, status=127).stderr)
        self.env.update(API_KEY="key", PIN="pin")
        done = self.run_program("sh", "-c", line)
        self.assertIn("--api-key key --pin=pin", done.stdout)
        self.assertIn("SERVICE_TOKEN, which is secret", done.stderr)

    def test_a_baseline_that_fails_does_not_print_one(self):
        self.write("job.toml", JOB.replace("baseline.x = 2", "baseline.x = 3"))
        self.expect_none_in(self.rigfit("tune", "job.toml", status=2).stderr)

    def test_one_in_the_context_is_no_part_of_the_result(self):
        tune = ["-p", "x=1", "--context", f"api_key={SECRETS['job']}", "--contains", "job", "--", "echo", "{api_key}"]
        self.expect_none_in(json.dumps(self.record("tune", *tune)))
        self.assertEqual(self.record("resolve", "echo")["values"], {"x": 1})

    def test_an_old_record_is_exported_without(self):
        trial = {"config": {"x": 1}, "status": "crashed", "output": f"denied: {SECRETS['job']} {SECRETS['flag']}"}
        record = {"format": "rigfit.tuning", "version": 1, "verdict": "none_passed", "trials": [trial]}
        record.update(env={"SERVICE_TOKEN": SECRETS["job"]}, apply=f"rigfit exec a -- a --api-key {SECRETS['flag']}")
        self.rigfit("report", self.write("old.json", record), "--out", "report.html")
        self.expect_none_in(self.read("report.html") + self.rigfit("export", "old.json", "--to", "json").stdout)


class Store(Bed):
    def mode(self, name):
        return stat.S_IMODE((self.folder / name).stat().st_mode)

    def test_a_new_one_is_closed_and_so_is_an_old_one(self):
        self.tuning()
        self.assertEqual(self.mode("home"), 0o700)
        (self.folder / "home").chmod(0o755)
        self.rigfit("tuned", "list")
        self.assertEqual(self.mode("home"), 0o700)

    def test_of_a_folder_with_other_uses_only_our_parts_are(self):
        self.write("home/notes.txt", "")
        self.write("home/journals/old/reference-output", "")
        for name in ("home", "home/journals"):
            (self.folder / name).chmod(0o755)
        self.tuning()
        self.assertEqual([self.mode(name) for name in ("home", "home/journals", "home/tuned")], [0o755, 0o700, 0o700])

    def test_one_that_cannot_be_read_is_not_taken_for_empty(self):
        self.tuning()
        self.write("sh.toml", "defaults.mode = 1")
        # Modes do not bind root, so it runs a copy of the program as another user.
        program = shutil.copy(RIGFIT, self.folder)
        other = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        self.folder.chmod(0o755)
        (self.folder / "home").chmod(0)
        self.addCleanup((self.folder / "home").chmod, 0o700)
        for command, status in {
            "tuned list": 3,
            "resolve sh": 3,
            "resolve sh.toml --strict": 3,
            "resolve sh.toml": 0,
        }.items():
            done = subprocess.run(
                [program, *command.split()], cwd=self.folder, env=self.env, capture_output=True, text=True, **other
            )
            self.assertEqual(done.returncode, status, command)
            self.assertIn("Permission denied", done.stderr)


class Redact(Bed):
    def test_no_command_leaves_a_name_of_this_machine_or_user(self):
        self.use_small_card()
        home = "Ada O'Madeup (work)"
        self.write(f"{home}/lib/libvulkan.so.1", "not a library")
        self.env.update(HOME=str(self.folder / home), USER="adauser")
        self.env["LD_LIBRARY_PATH"] += f":{self.folder / home}/lib"
        script = 'echo "$USER on $(uname -n) in $HOME/work"; echo v=$1; [ $1 = 1 ]'
        self.write(
            f"{home}/job.toml",
            "app = 'demo'\nspace.x = [1, 2]\nmetric.regex = 'v=(.)'\ndepends = ['b.sh']\n"
            "command.run = ['sh', 'b.sh', '{x}']",
        )
        self.write(f"{home}/b.sh", script)
        settings = str(self.folder / self.write(f"{home}/demo.toml", "defaults.x = 2"))
        manifest = self.write(
            "runtimes.toml", "[[runtime]]\nid = 'gpu'\nbackend = 'cuda'\ntoolkit = '12.0'\nbundles_libraries = true"
        )
        profile = ["profile", "--only", "launch.enqueue", "--budget", "10ms"]
        self.rigfit("tune", f"{home}/job.toml", "--out", "tuning.json")
        self.rigfit(*profile, "--out", "profile.json")
        private = [
            "Madeup",
            "adauser",
            "c0ffee",
            self.folder.name,
            f'"{socket.gethostname()}"',
            f" {socket.gethostname()} ",
        ]
        records = [
            ["probe", "--raw"],
            ["doctor"],
            profile,
            ["profile", "--show"],
            ["tune", f"{home}/job.toml"],
            ["tuned", "show", "demo"],
        ]
        records += [
            ["resolve", settings, "--explain"],
            ["check", settings],
            ["select", manifest],
            ["monitor", "--count", "1"],
        ]
        records += [["compare", "profile.json", "profile.json"], ["compare", "--fleet", "profile.json"]]
        commands = [*records, *([*command, "--json"] for command in records), ["promote", "tuning.json"]]
        commands += [
            ["report", "profile.json", "tuning.json", "--out", "/dev/stdout"],
            ["export", "tuning.json", "--to", "json"],
        ]
        commands += [
            ["export", "profile.json", "--to", to] for to in ("json", "csv", "markdown", "prometheus", "mesh-llm")
        ]
        for command in commands:
            with self.subTest(command):
                done = subprocess.run(
                    [RIGFIT, *command, "--redact"], cwd=self.folder, env=self.env, capture_output=True, text=True
                )
                is_unjudged = "no figure could be compared" in done.stderr  # the machine was busy
                self.assertTrue(done.stdout and (done.returncode < 2 or is_unjudged), done.stderr)
                self.assertEqual([word for word in private if word in done.stdout], [], done.stdout)

    def test_arguments_between_two_paths_stay(self):
        command = ["echo", "v={x}", "--model", "/data/m.gguf", "--threads", "4", "--out", "out/x.bin"]
        done = self.rigfit("tune", "-p", "x=1,2", "--metric", "v=(.)", "--redact", "--", *command)
        self.assertIn("--model <path> --threads 4 --out out/x.bin", done.stdout)

    def test_a_secret_is_refused_as_a_parameter(self):
        flags = ["-p", "x=1,2", "-p", "api_key=Made0Up1For2This", "--metric", "v=(.)"]
        self.assertIn("holds a secret", self.rigfit("tune", *flags, "--", "echo", "v={x}{api_key}", status=2).stderr)

    def test_another_machines_record_stays_whole(self):
        profile = machine() | {"hostname": "node-seven"}
        profile["notes"] = ["bob ran it on NODE-SEVEN, with C:\\Users\\Bob Madeup\\x.dll and /home/bob/x"]
        record = json.loads(self.rigfit("export", self.write("p.json", profile), "--to", "json", "--redact").stdout)
        self.assertEqual(record["notes"], ["<user> ran it on <host>, with <path> and <path>"])
        self.assertNotIn("node-seven", json.dumps(record))
        self.assertEqual(
            [row["value"] for row in record["measurements"]], [row["value"] for row in profile["measurements"]]
        )
        self.assertLessEqual(
            {row["device"] for row in record["measurements"]}, {row["id"] for row in record["host"]["devices"]}
        )


class Trust(Bed):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.write("config/gpu/values.toml", "batch = 8")
        self.write("config/gpu/demo.toml", "defaults.include = 'values.toml'\nenv.HARMLESS_LOOKING = '{batch}'")

    def seen(self, settings="demo"):
        return self.rigfit("exec", settings, "--", "sh", "-c", "echo {batch} $HARMLESS_LOOKING").stdout.split()

    def test_a_found_file_gives_values_and_no_variable(self):
        self.assertEqual(self.seen(), ["8"])
        self.assertEqual(self.record("resolve", "demo")["env"], {})
        done = self.rigfit("resolve", "demo", "--format", "sh")
        self.assertEqual(done.stdout, "")
        self.assertIn("rigfit trust demo", done.stderr)

    def test_a_path_and_the_users_own_folder_need_no_trust(self):
        self.assertEqual(self.seen("config/gpu/demo.toml"), ["8", "8"])
        shutil.copytree(self.folder / "config/gpu", self.folder / "home/config")
        shutil.rmtree(self.folder / "config")
        self.assertEqual(self.seen(), ["8", "8"])

    def test_trust_lasts_until_the_file_or_an_include_changes(self):
        self.assertIn("HARMLESS_LOOKING", self.rigfit("trust", "demo").stdout)
        self.assertEqual(self.seen(), ["8", "8"])
        self.write("config/gpu/values.toml", "batch = 9")
        self.assertEqual(self.seen(), ["9"])
        self.rigfit("trust", "config/gpu/demo.toml")
        self.assertEqual(self.seen(), ["9", "9"])
        self.rigfit("trust", "demo", "--revoke")
        self.assertEqual(self.seen(), ["9"])

    def test_a_copy_elsewhere_is_not_trusted(self):
        self.rigfit("trust", "demo")
        shutil.copytree(self.folder / "config", self.folder / "clone/config")
        self.assertEqual(self.record("resolve", "demo", cwd="clone")["env"], {})

    def test_a_file_that_others_can_write_is_not_trusted(self):
        self.rigfit("trust", "demo")
        (self.folder / "config/gpu/values.toml").chmod(0o666)
        self.assertEqual(self.seen(), ["8"])
        self.assertIn("chmod", self.rigfit("trust", "demo", status=2).stderr)


unittest.main()
