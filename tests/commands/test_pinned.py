"""Each command's JSON answer, against tests/pinned. With RIGFIT_TEST_REPIN=1 it writes those files instead."""

import json
import os
import unittest

from bed import ROOT
from questions import PASSING, QUESTIONS, Questions, steady


def outline(value):
    """The keys and types, of an answer whose values belong to this machine."""
    if isinstance(value, dict):
        return {key: outline(item) for key, item in value.items()}
    if isinstance(value, list):
        return [outline(value[0])] if value else []
    return "number" if type(value) in (int, float) else type(value).__name__


class Pinned(Questions):
    def expect_pinned(self, name, answer):
        file = ROOT / f"tests/pinned/{name}.json"
        if os.environ.get("RIGFIT_TEST_REPIN"):
            file.write_text(json.dumps(answer, indent=1) + "\n")
        self.assertEqual(answer, json.loads(file.read_text()))

    def test_answers_that_hold_on_any_machine(self):
        for question in QUESTIONS:
            with self.subTest(question.name):
                self.expect_pinned(question.name, self.answer_of_command(question))

    def test_a_tuning_and_its_stored_result(self):
        of_this_machine = (*PASSING, "hardware", "depends", "apply", "driver")
        self.expect_pinned("tune", steady(self.record("tune", "job.toml"), of_this_machine))
        self.expect_pinned("tuned-result", outline(steady(self.record("tuned", "show", "demo"), of_this_machine)))

    def test_the_outline_of_a_profile(self):
        profile = self.record("profile", "--backend", "cpu", "--only", "compute.fp32", "--budget", "100ms")
        of_this_machine = (*PASSING, "host", "details", "flags", "ceiling", "telemetry", "sensors", "notes", "skipped")
        self.expect_pinned("profile", outline(steady(profile, of_this_machine)))


unittest.main()
