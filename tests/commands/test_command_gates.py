"""Gates and limits of command jobs: a quick configuration that is wrong must not win."""

import math
import struct
import sys
import unittest

from bed import Bed

JOB = """space.path = ['safe', 'near', 'far']
baseline.path = 'safe'
command.run = ['sh', 'app.sh', '{path}']
metric.regex = 'took ([0-9]+)'
"""
TIMES = "case $1 in safe) echo took 4;; near) echo took 2;; far) echo took 1;; esac"


def npy(descr, shape, data, fortran=False):
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n"
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + data


class Gates(Bed):
    def trials(self, rest, status=0):
        record = self.record("tune", "--fresh", self.write("job.toml", JOB + rest), status=status)
        return {trial["config"]["path"]: trial for trial in record["trials"]}

    def expect_only_far_to_fail(self, rest, reason, status="wrong"):
        trials = self.trials(rest)
        self.assertEqual([trial["status"] for trial in trials.values()], ["ok", "ok", status], trials)
        self.assertIn(reason, trials["far"]["reason"])

    def printing(self, safe, near, far):
        for name, text in {"safe": safe, "near": near, "far": far}.items():
            (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        self.write("app.sh", f"cp $1 out.bin; {'true' if isinstance(safe, bytes) else 'cat $1'}; echo; {TIMES}")

    def test_numbers_compares_the_words_but_not_their_padding(self):
        self.printing("Paris [ 1.  -2.]", "Paris [+1.0001 -2.0001]", "##### [ 1.  -2.]")
        self.expect_only_far_to_fail("gate.numbers.rtol = 1e-3", "where the baseline has 'Paris'")

    def test_npy_files_of_each_type_and_order_obey_the_tolerance(self):
        values = [(100, 20, 3, 4), (101, 20, 3, 4), (100, 20, 3, 8)]
        kinds = [("<f2", "<4e"), (">f4", ">4f"), (">f8", ">4d"), (">i2", ">4h"), ("|u1", "4B"), ("<i8", "<4q")]
        for descr, code in [*kinds, ("<c8", "<4f"), (">c16", ">4d")]:
            with self.subTest(descr):
                shape = (2,) if "c" in descr else (2, 2)
                self.printing(*(npy(descr, shape, struct.pack(code, *row), fortran=True) for row in values))
                self.expect_only_far_to_fail("gate = { file = 'out.bin', tolerance.rtol = 0.02 }", "number 4 is 8")
        halves = [b"".join(struct.pack("<f", value)[2:] for value in row) for row in values]
        self.printing(*(npy("|V2", (4,), data) for data in halves))
        gate = "gate = { file = 'out.bin', file_type = 'bf16', tolerance.rtol = 0.02 }"
        self.expect_only_far_to_fail(gate, "number 4 is 8")

    def test_the_cosine_allows_small_errors_but_no_nan_and_no_zeros(self):
        for far, reason in [((3, 2, 1), "cosine"), ((0, 0, 0), "cosine"), ((1, 2, math.nan), "number 3")]:
            self.printing(*(struct.pack("<3f", *row) for row in [(1, 2, 3), (1.01, 2, 2.99), far]))
            self.expect_only_far_to_fail("gate = { file = 'out.bin', file_type = 'f32', cosine = 0.999 }", reason)
        self.printing("logits 1 2 3", "logits 1.01 2 2.99", "logits 3 2 1")
        self.expect_only_far_to_fail("gate.cosine = 0.999", "cosine")

    def test_a_checker_gets_the_baselines_output_and_file(self):
        self.printing("Paris", "PARIS", "Rome")
        self.write("same.sh", 'grep -qi "$(head -n 1 "$1")" ${2:-}')
        self.expect_only_far_to_fail("gate.checker = ['sh', 'same.sh', '{baseline_output}']", "checker")
        gate = "gate = { file = 'out.bin', checker = ['sh', 'same.sh', '{baseline_file}', 'out.bin'] }"
        self.expect_only_far_to_fail(gate, "checker")

    def test_each_of_several_limits_holds_in_its_own_unit(self):
        self.printing("latency 900 us, loss 1", "latency 1.5 ms, loss 1", "latency 3 ms, loss 1")
        limits = "limit = [{ regex = 'loss ([0-9]+)', max = 2 }, { regex = 'latency ([0-9.]+)', max = MAX }]"
        self.expect_only_far_to_fail(limits.replace("MAX", "'2ms'"), "metric 2 is 3", "over_limit")
        self.assertIn("give the limit a 'unit'", self.trials(limits.replace("MAX", "2000"))["near"]["reason"])

    def test_peak_memory_is_a_limit_and_a_tighter_one_makes_the_winner_stale(self):
        self.write("app.sh", f"test $1 != far || {sys.executable} -c 'b\"x\" * (200 << 20)'; {TIMES}")
        limits = "limit = [{ measure = 'memory', max = '150MiB' }, { measure = 'time', max = 30 }]"
        self.expect_only_far_to_fail(limits, "peak memory", "over_limit")
        for seconds, state in [("40", "^fresh"), ("20", "^stale: the limit")]:
            self.write("job.toml", JOB + limits.replace("30", seconds))
            self.assertRegex(self.record("tuned", "list")["results"][0]["state"], state)


unittest.main()
