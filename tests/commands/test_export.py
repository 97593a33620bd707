import csv
import importlib.util
import io
import json
import re
import shutil
import unittest
import warnings
from pathlib import Path

from bed import HOSTILE, ROOT, Bed, machine


class Export(Bed):
    def export(self, to, *files):
        return self.rigfit(
            "export", *(files or [self.write("p.json", machine(HOSTILE, [1, 0.5], HOSTILE))]), "--to", to
        ).stdout

    def test_promtool_accepts_the_metrics(self):
        self.need(shutil.which("promtool"), "promtool")
        self.use_small_card()
        self.rigfit("profile", "--device", "0", "--budget", "50ms", "--only", "*a*.*", "--out", "real.json")
        for text in (self.export("prometheus"), self.export("prometheus", "real.json")):
            self.assertIn("rigfit_bandwidth_read_bytes_per_second{", text)
            self.run_program("promtool", "check", "metrics", stdin=text)

    def test_t4_has_milliseconds_and_a_measurement_in_every_result(self):
        self.rigfit("tune", "--replay", self.write("t.csv", "block,time_ms\n32,2.5\n64,\n"), "--out", "t.json")
        t4 = json.loads(self.export("t4", "t.json"))
        self.assertEqual(t4["metadata"]["timeunit"], "milliseconds")
        measurements = {row["configuration"]["block"]: row["measurements"] for row in t4["results"]}
        self.assertEqual(measurements[32], [{"name": "time", "value": 2.5, "unit": "ms"}])
        self.assertEqual(measurements[64], [{"name": "time", "value": "RuntimeFailedConfig", "unit": "ms"}])

    def test_t4_has_milliseconds_for_a_time_that_a_program_printed(self):
        self.rigfit(
            "tune", "-p", "n=250", "--metric", r"t=(\d+)", "--goal", "min", "--out", "t.json", "--", "echo", "t={n} us"
        )
        (result,) = json.loads(self.export("t4", "t.json"))["results"]
        self.assertEqual(result["measurements"], [{"name": "time", "value": 0.25, "unit": "ms"}])

    def test_kernel_tuners_own_schema_accepts_t4(self):
        package = importlib.util.find_spec("kernel_tuner")
        self.need(package and importlib.util.find_spec("jsonschema"), "Kernel Tuner")
        schema = json.loads((Path(package.origin).parent / "schema/T4/1.0.0/results-schema.json").read_text())
        jsonschema = importlib.import_module("jsonschema")
        t4 = json.loads(self.export("t4", self.tuning()))
        jsonschema.validate(t4, schema)
        t4["results"][0]["invalidity"] = "other"
        self.assertRaises(jsonschema.ValidationError, jsonschema.validate, t4, schema)

    def searched_by_kernel_tuner(self, record, **options):
        self.need(importlib.util.find_spec("kernel_tuner"), "Kernel Tuner")
        self.rigfit("export", record, "--to", "t4", "--out", "t4.json")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "None of the tunable parameters specify thread block")
            return importlib.import_module("kernel_tuner").tune_cache(self.folder / "t4.json", quiet=True, **options)

    def test_kernel_tuner_loads_t4_and_finds_the_same_winner(self):
        rows = ["32,true,1e-5,plain,2.5", "64,true,0.5,plain,", "64,false,2.0,fused,1.5", "128,false,,fused,4"]
        table = self.write("t.csv", "\n".join(["block,pad,rate,mode,time_ms", *rows]))
        self.rigfit("tune", "--replay", table, "--parameters", "block,pad,rate,mode", "--out", "t.json")
        results, summary = self.searched_by_kernel_tuner("t.json")
        self.assertEqual({row["block"]: row["time"] for row in results}, {32: 2.5, 64: 1.5, 128: 4})
        ours = json.loads(self.read("t.json"))["best"]["config"]
        self.assertEqual({name: summary["best_config"][name] for name in ours}, ours)
        self.assertEqual(self.record("tune", "--replay", "t4.json")["best"]["config"], ours)

    def test_kernel_tuner_loads_t4_whose_figure_is_no_time(self):
        _, summary = self.searched_by_kernel_tuner(self.tuning(), objective="metric", objective_higher_is_better=True)
        self.assertEqual(summary["best_config"]["metric"], 2)

    def test_the_t4_reader_of_kernel_tuners_authors_gets_the_times_and_the_failure(self):
        self.need(importlib.util.find_spec("autotuning_methodology"), "autotuning_methodology")
        reader = importlib.import_module("autotuning_methodology.searchspace_statistics")
        table = self.write("t.csv", "block,time_ms\n32,2.5\n64,\n128,4\n")
        self.rigfit("tune", "--replay", table, "--out", "t.json")
        path = self.folder / self.write("t4.json", self.export("t4", "t.json"))
        space = reader.SearchspaceStatistics("demo", "cpu", True, ["runtimes"], ["time"], path)
        self.assertEqual((space.size, space.objective_performances_number_of_nan), (3, 1))
        self.assertEqual(list(space.objective_performances_total_sorted), [2.5, 4])
        self.assertEqual(list(space.objective_times_total_sorted), [0.0025, 0.004])

    def test_node_labels_are_valid_and_promise_the_slowest_card(self):
        part = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
        text = self.export("nfd", self.write("p.json", machine("n", [1, 0.5], HOSTILE * 3)))
        for line in text.splitlines():
            self.assertRegex(line, rf"^rigfit\.feature\.node\.kubernetes\.io/{part}={part}$")
        self.assertIn("gpu.read-gbps=1500\n", text)

    def test_csv_cells_are_never_formulas(self):
        rows = list(csv.DictReader(io.StringIO(self.export("csv"))))
        self.assertEqual((len(rows), float(rows[0]["value"])), (20, 62e12))
        self.assertTrue(rows[0]["device_name"].startswith("'=cmd|\" <script>"))
        trials = csv.DictReader(io.StringIO(self.export("csv", self.tuning())))
        self.assertEqual([(row["mode"], row["status"]) for row in trials], [("1", "ok"), ("2", "ok"), ("3", "crashed")])

    def test_markdown_holds_no_foreign_markup(self):
        text = self.export("markdown")
        self.assertIsNone(re.search(r"<|\x1b|(?<!\\)[*\[]", text))
        self.assertIn("| compute.fp32 | cuda | 62.0 TFLOP/s |", text)

    def test_a_mesh_llm_host_selects_as_the_original_does(self):
        original, manifest = ROOT / "examples/hosts/h100-x8.json", ROOT / "examples/runtimes/manifest.toml"
        host = json.loads(self.export("mesh-llm", original))
        self.assertEqual((host["gpus"][0]["cuda_sm"], host["cuda"]["gpu_arches"]), ("90", ["90"]))
        answers = [self.record("select", manifest, "--host", file) for file in (original, self.write("m.json", host))]
        self.assertEqual(answers[0]["selected"], answers[1]["selected"])

    def test_qualia_gets_every_path_and_the_winner(self):
        profile = json.loads(self.export("qualia", self.write("p.json", machine()), self.tuning()))
        self.assertEqual(
            [(path["tok_s"], path["coherence_ok"]) for path in profile["measured_paths"]], [(1, True), (2, True)]
        )
        self.assertIn(["QUALIA_INFERENCE_MODE", "2"], profile["recommended"]["env"])
        self.assertIn("tuning record", self.rigfit("export", "p.json", "--to", "qualia", status=2).stderr)

    def test_cbor_holds_the_same_record_and_damage_is_refused(self):
        shown = self.record("profile", "--only", "compute.fp32", "--budget", "50ms", "--out", "p.cbor")
        self.assertEqual(json.loads(self.export("json", "p.cbor")), shown)
        self.rigfit("check", "p.cbor")
        whole = (self.folder / "p.cbor").read_bytes()
        for damaged in (whole[:-3], b"\xa1" + b"\x7f" * 500_000, b"\xa1\x61a" + b"\x81" * 500_000):
            (self.folder / "p.cbor").write_bytes(damaged)
            self.assertIn("p.cbor", self.rigfit("probe", "--host", "p.cbor", status=2).stderr)


unittest.main()
