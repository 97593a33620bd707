import unittest

from bed import HOSTILE, Bed, machine

from fleet import write_fleet


class TwoProfiles(Bed):
    def verdicts(self, new, status, *flags):
        files = self.write("old.json", machine()), self.write("new.json", new)
        self.result = self.record("compare", *files, *flags, status=status)
        return {row["verdict"] for row in self.result["ratios"]}

    def test_a_regression_must_pass_both_the_threshold_and_the_noise(self):
        self.assertEqual(self.verdicts(machine(speeds=[0.9]), 1), {"regression"})
        self.assertAlmostEqual(self.result["ratios"][0]["low"], 0.9 * 0.995 / 1.005)
        self.assertEqual(self.verdicts(machine(speeds=[0.97]), 0), {"same"})
        self.assertEqual(self.verdicts(machine(speeds=[0.9]), 0, "--threshold", "15%"), {"same"})
        self.assertEqual(self.verdicts(machine(speeds=[1.2]), 0), {"improvement"})
        noisy = machine(speeds=[0.9])
        for figure in noisy["measurements"]:
            figure.update(low=figure["value"] * 0.8, high=figure["value"] * 1.2)
        self.assertEqual(self.verdicts(noisy, 0), {"same"})

    def test_changes_are_listed_and_other_machines_pair_by_model(self):
        new = machine("other")
        new["host"]["backends"]["cuda"]["driver_version"] = "590.2"
        self.assertEqual(self.verdicts(new, 0), {"same"})
        self.assertIn({"fact": "backends.cuda.driver_version", "old": "580.1", "new": "590.2"}, self.result["changes"])

    def test_a_figure_that_now_fails_is_a_regression_and_one_not_run_is_none(self):
        new = machine()
        gone = new["measurements"].pop()
        self.assertEqual(self.verdicts(new, 0), {"same", "only_old"})
        new["skipped"] = [{**gone, "reason": "crashed with SIGSEGV"}]
        self.assertEqual(self.verdicts(new, 1), {"same", "lost"})

    def test_a_skips_cause_decides_whatever_its_words(self):
        new = machine()
        gone = new["measurements"].pop()
        for skip, status in (
            ({"cause": "failed", "reason": "any words at all"}, 1),
            ({"cause": "unsupported", "reason": "failed to find such instructions"}, 0),
            ({"reason": "NVRTC failed to tell its version: error 1"}, 1),
            ({"reason": "cannot start a thread: Resource temporarily unavailable"}, 1),
        ):
            new["skipped"] = [{**gone, **skip}]
            self.assertEqual(self.verdicts(new, status), {"same", "lost" if status else "only_old"})

    def test_a_row_of_an_unknown_back_end_is_passed_over_with_a_warning(self):
        new = machine()
        new["measurements"].append({**new["measurements"][0], "backend": "warp", "value": 1})
        self.assertEqual(self.verdicts(new, 0), {"same"})
        self.assertIn("later release", self.result["warnings"][0])

    def test_other_methods_are_named_and_not_compared(self):
        new = machine()
        new["measurements"][0].update(method="m/2", value=1)
        self.assertEqual(self.verdicts(new, 0), {"same", "other_method"})
        self.assertIn("'m/1' to 'm/2'", self.rigfit("compare", "old.json", "new.json").stderr)

    def test_less_energy_and_power_is_better(self):
        for unit, verdict in (("J", "improvement"), ("W", "improvement"), ("FLOP/J", "regression")):
            old, new = machine(), machine(speeds=[0.5])
            for profile in (old, new):
                profile["measurements"] = [{**profile["measurements"][0], "unit": unit}]
            files = self.write("old.json", old), self.write("new.json", new)
            (row,) = self.record("compare", *files, status=int(verdict == "regression"))["ratios"]
            self.assertEqual(row["verdict"], verdict)

    def test_a_figure_without_an_interval_gives_a_ratio_without_one(self):
        new = machine(speeds=[0.9])
        del new["measurements"][0]["low"], new["measurements"][0]["high"]
        self.assertEqual(self.verdicts(new, 1), {"regression"})
        bare, other = self.result["ratios"][:2]
        self.assertEqual((bare.get("low"), bare.get("high"), bare["note"]), (None, None, "no interval"))
        self.assertLess(other["low"], other["high"])
        self.assertRegex(self.rigfit("compare", "old.json", "new.json", status=1).stdout, "0.900 +REGRESSION +no int")

    def test_names_cannot_steer_the_terminal(self):
        files = self.write("a.json", machine()), self.write("b.json", machine(name=HOSTILE))
        self.assertNotIn("\x1b", self.rigfit("compare", *files).stdout)


class ManyProfiles(Bed):
    def test_slow_devices_are_found_with_few_false_alarms(self):
        for noise_is_shared in (False, True):
            slow = write_fleet(self.folder, 200, noise_is_shared)
            named = {outlier["device"] for outlier in self.record("compare", ".", status=1)["outliers"]}
            self.assertGreaterEqual(len(named & slow), 0.95 * len(slow))
            self.assertLessEqual(len(named - slow), 2)

    def test_causes_are_named_unlike_devices_stay_apart_and_a_broken_file_is_skipped(self):
        profiles = [machine(f"n{i}", [0.7 if i < 4 else 1]) for i in range(12)]
        for i, profile in enumerate(profiles):
            facts = {"pcie_lanes": 4 if i == 1 else 16, "power_limit_watts": 300 if i == 2 else 700}
            profile["sensors"] = {f"n{i}:0": [{"name": key, "status": "ok", "value": facts[key]} for key in facts]}
        profiles[0]["measurements"][0]["flags"] = ["throttled"]
        profiles[3]["host"]["backends"]["cuda"]["driver_version"] = "470.1"
        profiles[11]["measurements"][0].update(method="m/0", value=1)
        profiles.append(machine("small", [0.1] * 3, name="Smaller GPU"))
        files = [self.write(f"{i}.json", profile) for i, profile in enumerate(profiles)]
        result = self.record("compare", *files, self.write("broken.json", '{"format": '), status=1)
        causes = {outlier["file"]: outlier["causes"][0].split(":")[0] for outlier in result["outliers"]}
        expected = ["throttling", "a narrow PCIe link", "a lower power limit", "another driver"]
        self.assertEqual(causes, dict(zip(files, expected)))
        self.assertEqual([file["file"] for file in result["skipped"]], ["broken.json"])
        self.assertIn("1 by method 'm/0'", result["warnings"][0])

    def test_a_device_whose_benchmark_failed_is_an_outlier(self):
        faults = [
            "crashed with signal 11",
            "timed out",
            "wrong result: 3",
            "cannot open the device: 7",
            "failed to run",
        ]
        profiles = [machine(f"n{i}", [0.5 if i == 0 else 1]) for i in range(12)]
        for profile, reason in zip(profiles[1:], [*faults, "no such instructions"]):
            profile["skipped"] = [{**figure, "reason": reason} for figure in profile["measurements"]]
            profile["measurements"] = []
        profiles[7]["measurements"][0]["value"] = 0
        files = [self.write(f"{i}.json", profile) for i, profile in enumerate(profiles)]
        outliers = self.record("compare", *files, status=1)["outliers"]
        expected = [*((f"{i}.json", [fault]) for i, fault in enumerate(faults, 1)), ("7.json", ["a value of 0"])]
        self.assertEqual([(outlier["file"], outlier["causes"]) for outlier in outliers], [*expected, ("0.json", [])])
        self.assertEqual([fault["name"] for fault in outliers[5]["faults"]], ["compute.fp32"])
        alone = self.rigfit("compare", "--fleet", "7.json", status=1).stdout
        self.assertIn("failed: compute.fp32\n  likely cause: a value of 0", alone)

    def survey(self, speeds, status=0):
        return self.record("compare", "--fleet", self.write("node.json", machine(speeds=speeds)), status=status)

    def test_a_group_that_could_hide_a_large_deficit_says_so(self):
        halves = self.survey([1, 1, 0.6, 0.6])
        self.assertRegex(halves["warnings"][0], r"scatters by 38% over 4 devices, so the smallest deficit .* is 89%")
        self.assertGreater(halves["groups"][0]["least_deficit"], 0.4)
        self.assertIn("behind 2 of 5 devices", self.survey([1, 1, 0.6, 0.6, 0.6])["warnings"][0])

    def test_the_least_deficit_is_where_detection_begins(self):
        others = [0.97, 0.98, 0.99, 1, 1, 1.01, 1.02, 1.03]
        result = self.survey([*others, 0.9])
        self.assertEqual(result["warnings"], [])
        speed = 1 - result["groups"][0]["least_deficit"]
        self.survey([*others, speed + 0.005])
        self.survey([*others, speed - 0.005], status=1)


unittest.main()
