"""The figure of a command job, its search, and other tuners' files."""

import json
import unittest
from pathlib import Path

from bed import RIGFIT, Bed

JOB = "space.n = [1, 2, 3]\ncommand.run = ['sh', 'app.sh', '{n}']\n"
RATE = "metric.regex = 'v=([0-9.]+)'\n"


class Job(Bed):
    def tune(self, script, job, *words, status=0):
        self.write("app.sh", script)
        return self.record("tune", self.write("job.toml", job), *words, status=status)

    def values(self, record):
        return [trial.get("value") for trial in record["trials"]]


class Figures(Job):
    def test_units_are_converted_to_the_first_also_after_resuming(self):
        script = "case $1 in 1) echo v=950 us;; 2) echo v=1.20 ms;; 3) echo v=2 s;; esac"
        self.tune(script, JOB + RATE, "--budget", "1")
        record = self.tune(script, JOB + RATE)
        self.assertEqual(record["best"]["config"], {"n": 1})
        ratios = [value / record["best"]["value"] for value in sorted(self.values(record))]
        self.assertEqual([round(ratio * 950) for ratio in ratios], [950, 1200, 2_000_000])
        record = self.tune(script, JOB + RATE + "metric.unit = 'ms'")
        self.assertEqual(
            ([round(value, 6) for value in self.values(record)], record["unit"]), ([0.95, 1.2, 2000], "ms")
        )

    def test_a_unit_of_another_kind_is_refused(self):
        record = self.tune("case $1 in 1) echo v=5 ms;; *) echo v=1 MB;; esac", JOB + RATE)
        self.assertIn("'MB', but an earlier one was in 'ms'", record["trials"][1]["reason"])

    def test_a_unit_in_a_member_that_is_named_after_the_figure(self):
        script = """test $1 = 1 && set 950 us || set 1.2 ms; echo '{"score": '$1', "scoreUnit": "'$2'/op"}'"""
        self.assertEqual(self.tune(script, JOB + "metric.json = '/score'")["best"]["config"], {"n": 1})

    def test_a_limit_is_not_held_against_a_figure_in_another_unit(self):
        job = JOB + RATE + "limit = { regex = 'm=([0-9.]+)', max = '2000MiB' }"
        record = self.tune("case $1 in 1) echo v=1 m=3G;; 2) echo v=2 m=3GiB;; 3) echo v=3 m=1GiB;; esac", job)
        reasons = {trial["config"]["n"]: trial.get("reason", "") for trial in record["trials"]}
        self.assertIn("in 'G', which cannot be converted to 'MiB'", reasons[1])
        self.assertEqual((reasons[2], reasons[3]), ("the limited metric is 3072 MiB", ""))
        job = JOB + "metric.json = '/t'\nlimit = { json = '/rss', max = '1GB', unit = 'B' }"
        self.assertEqual(self.values(self.tune("""echo '{"t": 2, "unit": "ms", "rss": 3000}'""", job)), [2, 2, 2])

    def test_nan_spoils_only_its_own_place(self):
        script = (
            """echo '{"a": NaN, "text": "NaN", "b": [-Infinity, '$1'], "c": {"real_time": '$1', "time_unit": "us"}}'"""
        )
        self.assertEqual(self.values(self.tune(script, JOB + "metric.json = '/b/1'")), [1, 2, 3])
        self.assertEqual(self.tune(script, JOB + "metric.json = '/c/real_time'")["unit"], "us")
        self.assertIn("'NaN'", self.tune(script, JOB + "metric.json = '/a'", status=1)["trials"][0]["reason"])

    def test_a_figure_in_the_part_that_is_cut(self):
        logs = "yes log | head -c 2500000"
        script = f"""echo v=$((9 - $1)) '{{"v": 9}}'; {logs}; echo v=$1 '{{"v": '$1'}}'; {logs}"""
        job = JOB.replace("[1, 2, 3]", "[1, 2]")
        self.assertEqual(self.values(self.tune(script, job + RATE)), [1, 2])
        self.assertIn("was cut", self.tune(script, job + "metric.json = '/v'", status=1)["trials"][0]["reason"])

    def test_a_slow_first_run_does_not_decide(self):
        script = "test -e warm$1 && cold=0 || cold=$((10 * $1)); touch warm$1; echo v=$((10 - $1 + cold))"
        for extra in ("", "search.repeats = 2", "command.warmup = 1"):
            for file in self.folder.glob("warm*"):
                file.unlink()
            record = self.tune(script, JOB + RATE + extra, "--fresh")
            self.assertEqual((record["best"]["config"], self.values(record)), ({"n": 3}, [9, 8, 7]), extra)

    def test_a_run_that_was_suspended_is_repeated(self):
        pause = "touch paused; (sleep 0.2; kill -CONT $$) & kill -STOP $$; echo v=9; exit"
        record = self.tune(f"if [ $1 = 2 ] && [ ! -e paused ]; then {pause}; fi; echo v=$((1 + $1 % 2))", JOB + RATE)
        self.assertEqual(self.values(record), [2, 1, 2])

    def test_prepare_builds_each_configuration_also_in_the_finals_and_may_fail(self):
        build = "test $1 != 1 || exit 1; printf '#!/bin/sh\\necho v=%s\\n' $1 > program; chmod +x program"
        job = "app = 'demo'\nspace.n = [1, 2, 3]\nbaseline.n = 3\n"
        job += "command = { prepare = ['sh', 'app.sh', '{n}'], run = ['./program'] }\n"
        for _ in ("before the program is there", "and after"):
            record = self.tune(build, job + RATE)
            self.assertEqual(
                (record["verdict"], record["best"]["value"], record["baseline"]["value"]), ("improved", 2, 3)
            )
            self.assertEqual(record["trials"][1]["status"], "compile_error")
            self.run_program("sh", "app.sh", "7")
            line = f"PATH={Path(RIGFIT).parent}:$PATH; {record['apply']}"
            self.assertEqual(self.run_program("sh", "-c", line).stdout, "v=2\n")
            self.run_program("sh", "app.sh", "7")
            self.assertEqual(self.record("resolve", "demo")["values"], {"n": 2})
        self.write("app.sh", build + "; true")
        self.assertEqual(self.record("resolve", "demo")["values"], {})

    def test_time_stops_a_hanging_trial_and_records_nothing_against_it(self):
        job = JOB + RATE + "baseline.n = 1\ncommand.timeout = '1h'"
        script = "test $1 != 3 || test -e quick || sleep 3000; echo v=$((9 - $1))"
        record = self.tune(script, job, "--time", "2s")
        self.assertEqual((record["verdict"], record["best"]["config"]), ("undecided", {"n": 1}))
        self.assertNotIn({"n": 3}, [trial["config"] for trial in record["trials"]])
        self.write("quick", "")
        self.assertEqual(self.record("tune", "job.toml", "--time", "10m")["best"]["config"], {"n": 3})

    def test_after_the_searchs_duration_no_new_configuration_is_tried_but_the_finals_run(self):
        job = JOB + RATE + "search.duration = '10ms'"
        for shared in ([], ["--share", "queue"]):
            record = self.tune("sleep 0.02; echo v=$1", job, *shared)
            self.assertEqual((record["verdict"], len(record["trials"])), ("best_found", 1))
        self.write("job.toml", JOB + RATE + "search.duration = 'soon'")
        self.assertRegex(self.rigfit("tune", "job.toml", status=2).stderr, r"job\.toml:4: 'soon' is not a duration")

    def test_a_header_compiles_whatever_the_values(self):
        space = """space = { a.b = [4], type = ['float'], on = [true], text = ['x "y" \\ */ é'], rate = [0.5] }"""
        self.tune("echo v=1", space + "\ncommand.run = ['sh', 'app.sh']\n" + RATE, "--out", "t.json")
        for _ in range(2):
            self.rigfit("export", "t.json", "--to", "header", "--out", "tuned.h")
        code = '#include <stdio.h>\n#include "tuned.h"\n'
        code += 'int main(void) { type x = rate; printf("%d %d %g %s", a_b, on, x, text); }'
        self.run_program("cc", self.write("main.c", code), "-o", "main")
        self.assertEqual(self.run_program("./main").stdout, '4 1 0.5 x "y" \\ */ é')


class Spaces(Job):
    def configs(self, space, budget):
        job = f"{space}\ncommand.run = ['true']\ngate.same_output = false"
        return [trial["config"] for trial in self.tune("", job, "--budget", str(budget))["trials"]]

    def test_a_range_of_floats_is_continuous(self):
        rates = {config["x"] for config in self.configs("space.x = { from = 0.0001, to = 1.0 }", 12)}
        self.assertEqual((len(rates), min(rates) >= 0.0001, max(rates) <= 1), (12, True, True))

    def test_a_range_by_factor_holds_short_decimals(self):
        found = self.configs("space.x = { from = 0.1, to = 2.7, factor = 3 }", 9)
        self.assertEqual([config["x"] for config in found], [0.1, 0.3, 0.9, 2.7])

    def test_tight_constraints_are_searched(self):
        names = [f"p{i}" for i in range(12)]
        space = "".join(f"space.{name} = {{ from = 1, to = 10 }}\n" for name in names)
        for test, holds in [("<= 30", lambda total: total <= 30), ("== 104", lambda total: total == 104)]:
            found = self.configs(space + f"search.constraints = '{' + '.join(names)} {test}'", 10)
            self.assertEqual([holds(sum(config.values())) for config in found], [True] * 10)


class OtherTuners(Bed):
    def test_t4_results_and_caches_are_replayed_and_serve_as_priors(self):
        self.write("t.csv", "block,time_ms\n32,2.5\n64,1.25\n128,\n256,1.75\n")
        expected = self.record("tune", "--replay", "t.csv", "--out", "t.json")["trials"]
        self.rigfit("export", "t.json", "--to", "t4", "--out", "ours.json")
        times = {32: 2.5, 64: 1.25, 128: "RuntimeFailedConfig", 256: 1.75}
        results = [
            {
                "configuration": {"block": block},
                "times": {"runtimes": [1000 * ms if block != 128 else 1]},
                "correctness": int(block != 128),
            }
            for block, ms in times.items()
        ]
        self.write("theirs.json", {"metadata": {"timeunit": "Microseconds"}, "results": results})
        entries = "".join(f'"{block}": {json.dumps({"block": block, "time": ms})},\n' for block, ms in times.items())
        self.write("open.json", '{"tune_params_keys": ["block"], "cache": {\n' + entries)
        for file in ("ours.json", "theirs.json", "open.json"):
            found = self.record("tune", "--replay", file)["trials"]
            for trials in (found, expected):
                for trial in trials:
                    trial["value"] = round(trial.get("value") or 0, 9)
            self.assertEqual(found, expected, file)
            one = self.record("tune", "--replay", "t.csv", "--prior", file, "--budget", "1")
            self.assertEqual(one["best"]["config"], {"block": 64})

    def test_a_table_that_groups_thousands_with_points_does_so_in_every_column(self):
        self.write("t.csv", "block;time_ms\n64;1.250,25\n256;9,5\n1.024;3,75\n")
        self.assertEqual(self.record("tune", "--replay", "t.csv")["best"]["config"], {"block": 1024})


unittest.main()
