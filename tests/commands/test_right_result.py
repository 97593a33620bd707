"""A tuned result serves the program that it was measured on, under the rules of its job, or it does not serve."""

import json
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from bed import RIGFIT, Bed, machine

METRIC = "metric.regex = 'ms=([0-9]+)'\n"
JOB = "app = 'chat'\nspace.x = [2, 4, 8]\n" + METRIC


def fastest_at(best):
    return f"echo x=$1 ms=$((($1 - {best}) * ($1 - {best}) + 1))"


class Project(Bed):
    def tune(self, job="job.toml", **options):
        return self.record("tune", job, **options)["best"]["config"]["x"]

    def served(self, *more, app="chat", cwd=""):
        return self.record("resolve", app, *more, cwd=cwd)["values"].get("x")

    def install(self, place, best):
        self.write_program(f"{place}/server", fastest_at(best))
        self.write(f"{place}/config/gpu/chat.toml", "defaults.x = 1")
        self.write(f"{place}/job.toml", JOB + "command.run = ['./server', '{x}']")


class Installs(Project):
    def setUp(self):
        super().setUp()
        self.install("v1", 8)
        self.install("v2", 2)
        self.tune(cwd="v1")

    def test_two_versions_keep_separate_results(self):
        self.assertEqual([self.served(cwd="v1"), self.served(cwd="v2")], [8, 1])
        self.tune(cwd="v2")
        self.assertEqual([self.served(cwd="v1/config"), self.served(cwd="v2/config")], [8, 2])

    def test_the_command_or_the_settings_file_tells_which_is_meant(self):
        self.tune(cwd="v2")
        for place, best in (("v1", 8), ("v2", 2)):
            self.assertEqual(self.served(app=f"../{place}/config/gpu/chat.toml", cwd="v1"), best)
            done = self.rigfit("exec", "chat", "--", f"../{place}/server", "{x}", cwd="v1")
            self.assertEqual(done.stdout, f"x={best} ms=1\n")

    def test_where_nothing_tells_only_a_sole_result_serves(self):
        os.makedirs(self.folder / "elsewhere")
        self.assertEqual(self.served(cwd="elsewhere"), 8)
        self.tune(cwd="v2")
        self.assertIsNone(self.served(cwd="elsewhere"))

    def test_a_neighbour_with_other_files_gets_nothing(self):
        self.write("v3/config/gpu/chat.toml", "defaults.x = 1")
        self.assertEqual(self.served(cwd="v3"), 1)

    def test_a_moved_install_keeps_its_own(self):
        shutil.copytree(self.folder / "v1", self.folder / "opt/chat")
        shutil.rmtree(self.folder / "v1")
        shutil.move(self.folder / "v2", self.folder / "v1")
        self.assertEqual([self.served(cwd="opt/chat"), self.served(cwd="v1")], [8, 1])
        self.assertEqual(self.record("tuned", "list", cwd="opt/chat")["results"][0]["state"], "fresh")

    def test_going_back_to_a_version_brings_its_result_back(self):
        self.install("v1", 4)
        self.assertEqual([self.served(cwd="v1"), self.tune(cwd="v1"), self.served(cwd="v1")], [1, 4, 4])
        self.install("v1", 8)
        self.assertEqual(self.served(cwd="v1"), 8)

    def test_a_job_in_a_subfolder_is_known_from_the_projects_top(self):
        for place, best in (("a", 4), ("b", 2)):
            self.write_program(f"{place}/build/prog", fastest_at(best))
        self.tune(
            self.write("a/tune/other.toml", JOB.replace("chat", "other") + "command.run = ['../build/prog', '{x}']")
        )
        self.assertEqual([self.served(app="other", cwd=place) for place in "ab"], [4, None])


class Contents(Project):
    def expect_change_to_count(self, command, change, more=""):
        self.write("job.toml", f"{JOB}{more}\ncommand.run = {json.dumps([*command, '{x}'])}")
        change(8)
        self.assertEqual([self.tune(), self.served()], [8, 8])
        change(2)
        self.assertEqual([self.served(), self.tune(), self.served()], [None, 2, 2])

    def write_keeping_time(self, name, text):
        os.utime(self.folder / self.write(name, text), (1, 1))

    def test_a_script(self):
        self.expect_change_to_count(
            ["sh", "-e", "bench"], lambda best: self.write_keeping_time("bench", fastest_at(best))
        )

    def test_a_program_on_path_behind_a_wrapper(self):
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.expect_change_to_count(
            ["env", "A=1", "nice", "prog"], lambda best: self.write_program("bin/prog", fastest_at(best))
        )

    def test_a_program_that_a_script_calls(self):
        self.write("tools/bench.sh", 'exec "$(dirname "$0")/inner" "$@"')
        self.expect_change_to_count(
            ["sh", "-c", "sh tools/bench.sh $0"], lambda best: self.write_program("tools/inner", fastest_at(best))
        )

    def test_a_module_that_a_script_imports(self):
        self.write(
            "train.py", "import sys\nfrom model import layers\nprint(f'ms={abs(int(sys.argv[1]) - layers.BEST)}')"
        )
        self.expect_change_to_count(
            [sys.executable, "-B", "-m", "train"], lambda best: self.write("model/layers.py", f"BEST = {best}")
        )

    def test_modules_however_python_finds_them(self):
        main = "\nprint(f'ms={abs(int(sys.argv[1]) - m.BEST)}')"
        python = [sys.executable, "-B"]
        self.write("lines.py", "import sys\nfrom pkg import (\n    m,  # the model\n)" + main)
        self.write("tools/path.py", "import sys\nsys.path.insert(0, sys.path[0] + '/../src')\nimport m" + main)
        self.write("app/__main__.py", "import sys, m" + main)
        self.write("real/plain.py", "import sys, m" + main)
        self.write("plain.py", "import sys, m" + main)
        (self.folder / "link.py").symlink_to("real/plain.py")
        self.write("run.sh", f'exec {sys.executable} -B -m plain "$@"')
        layouts = [
            ([*python, "lines.py"], "pkg/m.py", ""),
            ([*python, "tools/path.py"], "src/m.py", ""),
            ([*python, "app"], "app/m.py", ""),
            ([*python, "link.py"], "real/m.py", ""),
            ([*python, "plain.py"], "lib/m.py", "command.env.PYTHONPATH = 'lib'"),
            (["sh", "run.sh"], "m.py", ""),
        ]
        for command, module, more in layouts:
            with self.subTest(command):
                self.expect_change_to_count(command, lambda best, file=module: self.write(file, f"BEST = {best}"), more)
            self.rigfit("tuned", "remove", "chat")

    def test_scripts_however_a_script_calls_them(self):
        self.write("call.py", "import subprocess, sys\nsubprocess.run(['./inner', sys.argv[1]])")
        layouts = [
            ('cd sub && ./inner "$@"', "sub/inner"),
            (". ./common.env", "common.env"),
            ('"./my dir/inner" "$@"', "my dir/inner"),
            (f'{sys.executable} call.py "$@"', "inner"),
        ]
        for text, inner in layouts:
            with self.subTest(text):
                self.write("run.sh", text)
                self.expect_change_to_count(
                    ["sh", "run.sh"], lambda best, file=inner: self.write_program(file, fastest_at(best))
                )
            self.rigfit("tuned", "remove", "chat")

    def test_any_tool_that_is_handed_a_script_joins_no_two(self):
        for name in ("a.awk", "b.awk"):
            self.write(name, 'BEGIN { print "ms=" x }')
        command = ["awk", "-v", "x={x}", "-f"]
        self.rigfit("tune", "-p", "x=2,4", "--metric", "ms=([0-9]+)", "--", *command, "a.awk")
        self.assertEqual(self.rigfit("exec", "awk", "--", *command, "a.awk").stdout, "ms=2\n")
        self.assertIn("no value", self.rigfit("exec", "awk", "--", *command, "b.awk", status=2).stderr)

    def test_another_version_behind_a_wrapper_gets_nothing(self):
        self.write_program("v1/server", fastest_at(2))
        self.write_program("v2/server", fastest_at(8))
        self.rigfit("tune", "-p", "x=2,8", "--metric", "ms=([0-9]+)", "--", "./server", "{x}", cwd="v1")
        self.env["PATH"] = f"{self.folder}/v2:{self.env['PATH']}"
        for command in (["env", "server", "{x}"], ["sh", "-c", "v2/server {x}"]):
            self.assertIn("no value", self.rigfit("exec", "server", "--", *command, status=2).stderr)

    def test_a_context_that_is_some_password_still_narrows_the_result(self):
        self.env["POSTGRES_PASSWORD"] = "postgres"
        self.write("config/gpu/chat.toml", "context.db = ''\ndefaults.x = 1")
        self.write("job.toml", JOB + "context.db = 'postgres'\ncommand.run = ['echo', 'ms={x}']")
        self.tune()
        self.assertEqual([self.served("--context", f"db={db}") for db in ("postgres", "mysql")], [2, 1])

    def test_a_folder(self):
        command = ["sh", "-c", fastest_at("$(cat data/deep/best)"), "sh"]
        self.expect_change_to_count(
            command, lambda best: self.write_keeping_time("data/deep/best", str(best)), "depends = ['data']"
        )
        self.write("data/__pycache__/x.pyc", "")
        self.rigfit("tune", "job.toml", "--out", "data/record.json")
        self.assertEqual(self.served(), 2)

    def test_a_package(self):
        def upgrade(best):
            shutil.rmtree(self.folder / "site", ignore_errors=True)
            self.write(f"site/Made_Up-{best}.0.dist-info/METADATA", "")
            self.write("site/best", str(best))

        self.env["PYTHONPATH"] = str(self.folder / "site")
        self.expect_change_to_count(
            ["sh", "-c", fastest_at("$(cat site/best)"), "sh"], upgrade, "depends = [{ package = 'made-up' }]"
        )
        shutil.rmtree(self.folder / "site")
        self.assertIn("made-up", self.rigfit("tune", "job.toml", status=2).stderr)

    def test_changed_data_is_measured_again_and_a_trials_own_file_is_no_change(self):
        self.write("out.txt", "")
        self.write("bench.sh", f"echo $1 | tee -a runs >$3; {fastest_at('$(cat $2)')}")
        self.write("job.toml", JOB + "command.run = ['sh', 'bench.sh', '{x}', 'data.txt', 'out.txt']")
        for best in (8, 2):
            self.write("data.txt", str(best))
            self.assertEqual(self.tune(), best)
        runs = self.read("runs")
        self.write("data.txt", "2")
        self.assertEqual((self.tune(), self.read("runs")), (2, runs))

    def test_a_large_file_is_read_once_after_it_is_touched(self):
        def bytes_read():
            script = '"$0" resolve chat --no-gpu >/dev/null; cat /proc/$$/io'
            return int(self.run_program("sh", "-c", script, RIGFIT).stdout.split()[1])

        self.need(Path("/proc/self/io").exists(), "the kernel's counts of bytes read")
        size = 50_000_000
        self.write("model.bin", "w" * size)
        self.tune(self.write("job.toml", JOB + "depends = ['model.bin']\ncommand.run = ['echo', 'ms={x}']"))
        self.assertLess(bytes_read(), size)
        (self.folder / "model.bin").touch()
        self.assertEqual([bytes_read() > size, bytes_read() > size, self.served()], [True, False, 2])

    def test_an_interpreters_name_joins_no_two_scripts(self):
        for script, best in (("train.sh", 8), ("encode.sh", 2), ("other.sh", None)):
            self.write(script, fastest_at(best or 4))
            if best:
                self.rigfit("tune", "-p", "x=2,4,8", "--metric", "ms=([0-9]+)", "--", "sh", script, "{x}")
        for script, best in (("train.sh", 8), ("./encode.sh", 2)):
            self.assertEqual(self.rigfit("exec", "sh", "--", "sh", script, "{x}").stdout, f"x={best} ms=1\n")
        self.assertIn("no value", self.rigfit("exec", "sh", "--", "sh", "other.sh", "{x}", status=2).stderr)


class Rules(Project):
    BASE = "app = 'chat'\ncommand.run = ['echo', 'ms={x} mib=1{x}']\n" + METRIC

    def with_job(self, text):
        self.write("job.toml", self.BASE + text)
        return self.served()

    def test_an_edit_of_the_job_withdraws_a_winner_that_it_rules_out_and_no_other(self):
        limit = "\nlimit = { regex = 'mib=(..)', min = %d }"
        self.tune(self.write("job.toml", self.BASE + "space.x = [2, 4]" + limit % 11))
        kept = ["space.x = [1, 2, 4, 8]", "space.x = { from = 1, to = 64, factor = 2 }", "space.x = [2]" + limit % 10]
        kept += [
            "space.x = [2, 4]\nsearch.constraints = ['x < 4 * compute_units']\nmetric.unit = 'ms'\nmetric.goal = 'min'"
        ]
        self.assertEqual([self.with_job(text) for text in kept], [2] * len(kept))
        ruled_out = ["space.x = [4]", "space.x = { from = 1, to = 9, step = 2 }", "space.x = [2, 4]" + limit % 13]
        ruled_out += [
            "space.x = [2, 4]\nsearch.constraints = ['x > 2 * compute_units']",
            "space.x = [2, 4]\nmetric.goal = 'max'",
        ]
        ruled_out += ["space.x = [2]\nspace.y = [1]", "space.x = [{ value = 2, args = ['-f'] }]", "space.x = [2"]
        self.assertEqual([self.with_job(text) for text in ruled_out], [None] * len(ruled_out))

    def test_a_run_in_which_nothing_passes_withdraws_it(self):
        self.write("chat.toml", "defaults.x = 1")
        tune = ["tune", "--app", "chat", "--metric", "ms=([0-9])"]
        for stricter in (["-p", "x=2,4", "--contains", "never"], ["-p", "x=no"]):
            self.rigfit(*tune, "-p", "x=2,4", "--", "echo", "ms={x}")
            self.assertEqual(self.served(app="chat.toml"), 2)
            self.rigfit(*tune, *stricter, "--", "echo", "ms={x}", status=1)
            self.assertEqual(self.served(app="chat.toml"), 1)

    def test_the_newer_of_two_jobs_wins_within_one_second(self):
        for name, x in [("a", 2), ("b", 4), ("a", 8), ("c", 2), ("b", 4)]:
            self.tune(self.write(f"{name}.toml", f"{self.BASE}space.x = [{x}]"))
            self.assertEqual(self.served(), x)

    def test_context_values_keep_their_text(self):
        for version, x in (("1.20", 2), ("1.2", 4), ("007", 8)):
            tune = ["--app", "chat", "--context", f"v={version}", "-p", f"x={x}", "--contains", f"<{version}>"]
            self.rigfit("tune", *tune, "--", "echo", "<{v}>")
        self.assertEqual(
            [self.served("--context", f"v={v}") for v in ("1.20", "1.2", "007", "7", "1.200")], [2, 4, 8, None, None]
        )

    def test_no_stored_value_breaks_resolve(self):
        self.tune(self.write("job.toml", self.BASE + "space.x = [2]"))
        (self.folder / "job.toml").unlink()
        self.write("chat.toml", "defaults.x = 1\n[[guard]]\nname = 'g'\nkey = 'x'\nrequire = 'value < 9'")
        (file,) = self.folder.glob("home/tuned/*/*.json")
        stored = json.loads(file.read_text())
        for value in (None, "text", [None], {"y": None}, {}):
            for field in ("values", "context"):
                file.write_text(json.dumps({**stored, field: {"x": value}}))
                self.assertIn(self.served("--explain", app="chat.toml"), (1, 2))


class Recipes(Project):
    def promote(self, space="[2, 4]", more=""):
        self.write(
            "tune/job.toml", f"app = 'chat'\nspace.x = {space}\n{METRIC}command.run = ['echo', 'ms={{x}}']\n{more}"
        )
        self.rigfit("tune", "tune/job.toml", "--out", "record.json")
        self.rigfit("promote", "record.json", "--out", "config/gpu/chat.toml")
        self.rigfit("tuned", "remove", "chat")

    def test_a_recipe_lapses_with_what_its_job_depends_on(self):
        self.write("tune/model.bin", "small")
        self.write("data/a", "a")
        self.promote(more="depends = ['model.bin', '../data']")
        shutil.copytree(self.folder, self.folder / "clone")
        self.assertEqual(self.served(cwd="clone"), 2)
        self.write("clone/tune/model.bin", "large")
        self.write("data/b", "b")
        self.assertEqual([self.served(cwd="clone"), self.served()], [None, None])

    def test_a_later_promotion_updates_it_and_keeps_what_a_reviewer_wrote(self):
        self.promote()
        own = self.read("config/gpu/chat.toml").replace("evidence =", "# Reviewed.\nevidence =") + "\n[env]\nA = 1\n"
        self.write("config/gpu/chat.toml", own)
        self.promote("[1, 2, 4]")
        self.assertEqual(self.served(), 1)
        expected = own.replace("set.x = 2", "set.x = 1").replace("best of 2", "best of 3")
        self.assertEqual(*(re.sub(r"\d{4}-\S+Z", "", text) for text in (self.read("config/gpu/chat.toml"), expected)))

    def test_an_older_record_does_not_replace_it(self):
        self.promote()
        older = json.loads(self.read("record.json")) | {"created": "2020-01-01T00:00:00Z"}
        older["best"]["config"]["x"] = 4
        done = self.rigfit("promote", self.write("older.json", older), "--out", "config/gpu/chat.toml")
        self.assertIn("of a later tuning", done.stderr)
        self.assertEqual(self.served(), 2)

    def test_devices_of_one_name_are_told_apart(self):
        self.promote()
        record = json.loads(self.read("record.json"))
        record["hardware"].update(memory_gib=16, cpu_family=25, cpu_model=1)
        self.rigfit("promote", self.write("record.json", record), "--out", "chat.toml")
        host = self.record("probe", "--no-gpu")
        for gib, model, expected in ((15.99, 1, 2), (8, 1, None), (16, 17, None)):
            host["devices"][-1].update(memory_bytes=int(gib * 2**30), cpu_family=25, cpu_model=model)
            self.assertEqual(self.served("--host", self.write("host.json", host), app="chat.toml"), expected)


class Measured(Bed):
    def test_a_formula_may_ask_for_another_devices_figure_and_check_names_a_wrong_keyword(self):
        profile = machine()
        figure = {**profile["measurements"][0], "device": "cpu", "backend": "cpu", "value": 50}
        profile["measurements"].append(figure)
        settings = f"""[[class]]\nname = 'all'\ncompute.rate = "measured('{figure["name"]}', device='cpu')"\n"""
        answer = self.record("resolve", self.write("a.toml", settings), "--host", self.write("p.json", profile))
        self.assertEqual(answer["values"], {"rate": 50})
        self.assertIn(
            "'devise'",
            self.rigfit("check", self.write("a.toml", settings.replace("device", "devise")), status=1).stdout,
        )


class Turns(Bed):
    def test_two_tunings_never_time_one_device_at_once(self):
        self.env["RIGFIT_DEVICE_LOCK"] = str(self.folder / "devices.lock")
        self.write("t.sh", "if mkdir held; then sleep .1; rmdir held; else echo $1 >>overlaps; fi")
        runs = []
        for store in "abc":
            self.env["RIGFIT_HOME"] = str(self.folder / store)
            runs.append(self.start("tune", "-p", "x=1,2", "--", "sh", "t.sh", "{x}"))
        self.assertEqual([run.wait(120) for run in runs], [0, 0, 0])
        self.assertFalse((self.folder / "overlaps").exists())


class DefaultGate(Bed):
    def statuses(self, script, *flags, status=0):
        self.write("t.sh", script)
        self.last = self.record("tune", *flags, "--", "sh", "t.sh", "{x}", status=status)
        return {trial["config"]["x"]: trial["status"] for trial in self.last["trials"]}

    def test_a_quick_failure_cannot_win(self):
        script = '[ $1 = 64 ] && { echo out of memory >&%d; exit 0; }; echo "batch $1, pid $$, answer 42" >&%d'
        for stream in (1, 2):
            found = self.statuses(script % (stream, stream), "-p", "x=1,2,64", "--baseline", "x=1")
            self.assertEqual(found, {1: "ok", 2: "ok", 64: "wrong"})

    def test_it_can_be_waived(self):
        self.assertEqual(self.statuses("echo $(($1 * 7))", "-p", "x=1,2", "--no-gate"), {1: "ok", 2: "ok"})

    def test_without_a_baseline_the_first_configuration_stands_in_unless_it_may_be_the_failure(self):
        script = "[ $1 = 64 ] && { echo out of memory; exit 0; }; sleep 0.3; echo 42"
        self.assertEqual(self.statuses(script, "-p", "x=1,64"), {1: "ok", 64: "wrong"})
        self.statuses(script, "-p", "x=64,1", "--fresh", status=1)
        self.assertEqual((self.last["verdict"], self.last["best"]), ("undecided", None))
        self.assertEqual(self.record("tuned", "list")["results"], [])

    def test_a_long_output_is_compared_whole(self):
        found = self.statuses("seq 600000 | sed $(($1 == 3 ? 200000 : 700000))d", "-p", "x=1,2,3", "--baseline", "x=1")
        self.assertEqual(found, {1: "ok", 2: "ok", 3: "wrong"})


class Text(Bed):
    def test_the_printed_line_runs_what_was_tuned_in_every_shell(self):
        text = "=a\tb\n'c' $d \x1b[31m\u0085\n"
        said = self.rigfit("tune", "-p", "x=1", "--contains", "c", "--", "printf", "%s%s", text, "{x}").stdout
        self.assertNotIn("\x1b", said)
        self.env["PATH"] = f"{Path(RIGFIT).parent}:{self.env['PATH']}"
        for shell in filter(shutil.which, ("sh", "bash", "zsh")):
            self.assertEqual(self.run_program(shell, "-c", said[said.index("rigfit exec") :]).stdout, text + "1")

    def test_an_empty_app_is_refused(self):
        job = self.write("job.toml", JOB.replace("chat", "") + "command.run = ['echo', 'ms={x}']")
        self.assertIn("job.toml:1: 'app' is empty", self.rigfit("tune", job, status=2).stderr)

    def test_an_argument_that_is_not_utf8_is_refused(self):
        self.assertIn(
            "UTF-8", self.rigfit("tune", "-p", "x=1", "--", "cat", os.fsdecode(b"donn\xe9es"), status=2).stderr
        )


unittest.main()
