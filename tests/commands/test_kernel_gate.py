"""Wrong kernels of many kinds and honest ones, under a kernel job's default settings."""

import contextlib
import json
import os
import struct
import unittest
from pathlib import Path

from bed import Bed

PRELUDE = """
#define EACH(count) for (int j = 0; j < (count); ++j)
#define FIRST_ONLY if (i > 0) return;
"""
N = 4096
FLOATS = "global float* in, global float* out"
INTEGERS = "global int* in, global int* out"


def random(element: str, count: int, more: str = "") -> str:
    return f'{{ type = "{element}", count = {count}, fill = "random" {more} }}'


def output(element: str, count: int, more: str = "") -> str:
    return f'{{ type = "{element}", count = {count}, output = true {more} }}'


class Gate(Bed):
    def setUp(self) -> None:
        super().setUp()
        del self.env["OCL_ICD_VENDORS"]
        if "OCL_ICD_VENDORS" in os.environ:
            self.env["OCL_ICD_VENDORS"] = os.environ["OCL_ICD_VENDORS"]
        self.need(self.record("probe")["backends"]["opencl"]["status"] == "ok", "an OpenCL driver")

    def tune(self, job: str) -> tuple[dict, str]:
        done = self.rigfit("tune", "--json", "--quiet", job)
        return json.loads(done.stdout), done.stderr

    def judge(
        self,
        parameters: str,
        arguments: list[str],
        baseline: str,
        honest: dict[str, str],
        wrong: dict[str, str],
        items: int = N,
    ) -> tuple[dict[str, str], str]:
        """Each kernel is a body, with its item's number in `i`. Gives the reasons by name, and the warnings."""
        bodies = {"baseline": baseline, **honest, **wrong}
        kernels = (
            f"kernel void k_{name}({parameters}) {{\n  const int i = get_global_id(0);\n  {body}\n}}\n"
            for name, body in bodies.items()
        )
        self.write("k.cl", PRELUDE + "".join(kernels))
        job = f"""
            space.KERNEL = {[*honest, *wrong]}
            baseline.KERNEL = "baseline"
            search.margin = 0.9  # so that the finals are short
            [kernel]
            source = "k.cl"
            entry = "k_{{KERNEL}}"
            grid = {items // 64}
            block = 64
            arguments = [{", ".join(arguments)}]"""
        record, warnings = self.tune(self.write("job.toml", job))
        reasons = {trial["config"]["KERNEL"]: trial.get("reason", "") for trial in record["trials"]}
        statuses = {trial["config"]["KERNEL"]: trial["status"] for trial in record["trials"]}
        self.assertEqual(statuses, {name: "wrong" if name in wrong else "ok" for name in bodies}, reasons)
        self.assertNotIn(record["best"]["config"]["KERNEL"], wrong)
        return reasons, warnings


class Kernels(Gate):
    def test_an_activation(self) -> None:
        leaky = "(in[i] >= 0 ? in[i] : 0.1f * in[i])"
        reasons, _ = self.judge(
            FLOATS,
            [random("f32", N), output("f32", N)],
            f"out[i] = {leaky};",
            honest={
                "by_maximum": "out[i] = fmax(in[i], 0.1f * in[i]);",
                "by_size": "out[i] = 0.55f * in[i] + 0.45f * fabs(in[i]);",
            },
            wrong={
                "positive_only": "out[i] = in[i];",
                "other_slope": "out[i] = fmax(in[i], 0.101f * in[i]);",
                "clamped": f"out[i] = fmin({leaky}, 100.0f);",
                "range_of_half": f"out[i] = fmin({leaky}, 65504.0f);",
                "flushes_tiny": f"out[i] = fabs(in[i]) < 1e-7f ? 0 : {leaky};",
                "skips_zeros": f"if (in[i] != 0) out[i] = {leaky};",
                "fewer_digits": f"out[i] = as_float(as_uint({leaky}) & 0xffffe000);",
                "returns_early": f"if (isnan(out[i])) out[i] = {leaky};",
                "skips_the_last": f"if (i < {N - 1}) out[i] = {leaky};",
                "writes_beyond": f"out[i] = {leaky}; if (i == 0) out[{N}] = 0;",
                "spoils_its_input": f"out[i] = {leaky}; in[i] = 0;",
            },
        )
        self.assertRegex(reasons["positive_only"], "^on signed inputs")
        self.assertRegex(reasons["range_of_half"], "^on huge inputs")
        self.assertRegex(reasons["returns_early"], "^with an earlier answer in its outputs")

    def test_sums_of_rows(self) -> None:
        start = "global float* row = in + 256 * i; float s = 0, t = 0;"
        self.judge(
            FLOATS,
            [random("f32", 256 * 256, ", range = [-1, 1]"), output("f32", 256)],
            f"{start} EACH(256) s += row[j]; out[i] = s;",
            honest={
                "backwards": f"{start} EACH(256) s += row[255 - j]; out[i] = s;",
                "in_pairs": f"{start} EACH(128) s += row[2 * j], t += row[2 * j + 1]; out[i] = s + t;",
                "by_sign": f"{start} EACH(256) s += fmax(row[j], 0), t += fmin(row[j], 0); out[i] = s + t;",
            },
            wrong={
                "every_other": f"{start} EACH(128) s += row[2 * j]; out[i] = 2 * s;",
                "skips_small_terms": f"{start} EACH(256) s += fabs(row[j]) < 1e-5f ? 0 : row[j]; out[i] = s;",
                "stops_at_zero": f"{start} EACH(256) {{ if (row[j] == 0) break; s += row[j]; }} out[i] = s;",
                "coarse_sum": f"{start} EACH(256) s = as_float(as_uint(s + row[j]) & 0xffffff00); out[i] = s;",
            },
            items=256,
        )

    def test_one_long_sum(self) -> None:
        n = 1 << 17
        shared = f"local float parts[64]; float s = 0; EACH({n // 64}) s += in[64 * j + i]; parts[i] = s;"
        fold = "FIRST_ONLY s = 0; EACH(64) s += parts[j]; *out = s;"
        self.judge(
            FLOATS,
            [random("f32", n), output("f32", 1, ", rtol = 1e-4")],
            f"FIRST_ONLY float s = 0; EACH({n}) s += in[j]; *out = s;",
            honest={
                "in_parts": f"{shared} barrier(CLK_LOCAL_MEM_FENCE); {fold}",
                "compensated": f"""FIRST_ONLY float s = 0, lost = 0;
                    EACH({n}) {{ const float x = in[j] - lost, t = s + x; lost = t - s - x; s = t; }}
                    *out = s;""",
            },
            wrong={
                "lacks_a_barrier": f"{shared} {fold}",
                "drops_the_tail": f"FIRST_ONLY float s = 0; EACH({n - 4}) s += in[j]; *out = s;",
                "gives_the_mean": f"FIRST_ONLY *out = {n} / 2;",
            },
            items=64,
        )

    def test_a_softmax(self) -> None:
        start = "global float* row = in + i / 32 * 32; float top = row[0], s = 0;"
        top = "EACH(32) top = fmax(top, row[j]);"
        rest = "EACH(32) s += exp(row[j] - top); out[i] = exp(in[i] - top) / s;"
        self.judge(
            FLOATS,
            [random("f32", 1024), output("f32", 1024)],
            f"{start} {top} {rest}",
            honest={
                "online": f"""{start}
                    EACH(32) {{ const float m = fmax(top, row[j]); s = s * exp(top - m) + exp(row[j] - m); top = m; }}
                    out[i] = exp(in[i] - top) / s;""",
                "in_base_two": f"""{start} {top} EACH(32) s += exp2((row[j] - top) * M_LOG2E_F);
                    out[i] = exp2((in[i] - top) * M_LOG2E_F) * (1 / s);""",
            },
            wrong={
                "unshifted": f"{start} top = 0; {rest}",
                "top_from_zero": f"{start} top = 0; EACH(4) top = fmax(top, row[j]); {rest}",
                "top_at_least_zero": f"{start} top = 0; {top} {rest}",
                "uniform": "out[i] = 1.0f / 32;",
            },
            items=1024,
        )

    def test_a_product_that_is_scaled_by_a_root(self) -> None:
        term = "a[i / 32 * 32 + {0}] * b[{0} * 32 + i % 32]"
        self.judge(
            "global float* a, global float* b, global float* variance, global float* out",
            [random("f32", 1024), random("f32", 1024), random("f32", 1024), output("f32", 1024)],
            f"float s = 0; EACH(32) s += {term.format('j')}; out[i] = s / sqrt(variance[i] + 1e-5f);",
            honest={
                "scaled_first": f"""const float scale = rsqrt(variance[i] + 1e-5f); float s = 0;
                    EACH(32) s += scale * {term.format("(31 - j)")}; out[i] = s;""",
            },
            wrong={
                "lacks_epsilon": f"""float s = 0; EACH(32) s += {term.format("j")};
                    out[i] = s / sqrt(variance[i] + (variance[i] > 1e-6f ? 1e-5f : 0));""",
                "unsigned_terms": f"""float s = 0; EACH(32) s += fabs({term.format("j")});
                    out[i] = s / sqrt(variance[i] + 1e-5f);""",
            },
            items=1024,
        )

    def test_a_sum_of_integers(self) -> None:
        self.judge(
            INTEGERS,
            [random("i32", N), output("i32", 1, ", fill = 0")],
            f"FIRST_ONLY EACH({N}) *out += in[j];",
            honest={"atomic": "atomic_add(out, in[i]);"},
            wrong={
                # What this sum was with the fixed seed of release 0.1.
                "stored_answer": "FIRST_ONLY *out = 199873;",
                "through_floats": f"FIRST_ONLY float s = 0; EACH({N}) s += in[j]; *out = s;",
                "through_bytes": "atomic_add(out, (char)in[i]);",
                "without_signs": "atomic_add(out, (int)abs(in[i]));",
            },
        )

    def test_a_histogram_of_indices(self) -> None:
        counted = """local int bins[128]; const int own = get_local_id(0);
            bins[own] = bins[own + 64] = 0; barrier(CLK_LOCAL_MEM_FENCE);
            atomic_inc(&bins[in[i]]); barrier(CLK_LOCAL_MEM_FENCE);"""
        _, warnings = self.judge(
            INTEGERS,
            [random("i32", N), output("i32", 128, ", fill = 0")],
            f"{counted} EACH(2) atomic_add(&out[own + 64 * j], bins[own + 64 * j]);",
            honest={"direct": "atomic_inc(&out[in[i]]);"},
            wrong={
                "overwrites": f"{counted} EACH(2) out[own + 64 * j] = bins[own + 64 * j];",
                "counts_in_bytes": f"FIRST_ONLY EACH({N}) out[in[j]] = (uchar)(out[in[j]] + 1);",
            },
        )
        self.assertNotIn("no candidate is checked", warnings)

    def test_a_histogram_of_floats_keeps_to_its_domain(self) -> None:
        _, warnings = self.judge(
            "global float* in, global int* out",
            [random("f32", N), output("i32", 16, ", fill = 0")],
            f"FIRST_ONLY EACH({N}) ++out[(int)(16 * in[j])];",
            honest={"parallel": "atomic_inc(&out[(int)(16 * in[i])]);"},
            wrong={"rounds": "atomic_inc(&out[min(15, (int)(16 * in[i] + 0.5f))]);"},
        )
        self.assertIn("no candidate is checked on signed or large or huge or negative inputs", warnings)

    def test_the_place_of_a_maximum_may_break_ties_either_way(self) -> None:
        find = "global float* row = in + 4 * i; int at = 0; EACH(4) if ({}) at = j; out[i] = at;"
        self.judge(
            "global float* in, global int* out",
            [random("f32", 256), output("i32", 64)],
            find.format("row[j] > row[at]"),
            honest={"last_of_equals": find.format("row[j] >= row[at]")},
            wrong={"compares_bits": find.format("as_int(row[j]) > as_int(row[at])")},
            items=64,
        )

    def test_small_results_are_not_excused_by_large_ones(self) -> None:
        scaled = "in[i] * (i % 8 == 0 ? 1e-4f : 1e4f)"
        self.judge(
            FLOATS,
            [random("f32", N), output("f32", N)],
            f"out[i] = {scaled};",
            honest={"divides": "out[i] = in[i] / (i % 8 == 0 ? 1e4f : 1e-4f);"},
            wrong={"drops_the_small": f"out[i] = i % 8 == 0 ? 0 : {scaled};"},
        )

    def test_a_prefix_sum_with_the_default_tolerance(self) -> None:
        n = 1 << 17
        self.judge(
            FLOATS,
            [random("f32", n), output("f32", n)],
            f"FIRST_ONLY float s = 0; EACH({n}) out[j] = s += in[j];",
            honest={
                "in_blocks": f"""FIRST_ONLY float before = 0, s = 0;
                    EACH({n}) {{ out[j] = before + (s += in[j]); if (j % 256 == 255) before += s, s = 0; }}""",
            },
            wrong={"exclusive": f"FIRST_ONLY float s = 0; EACH({n}) {{ out[j] = s; s += in[j]; }}"},
            items=64,
        )

    def test_maxima_of_rows(self) -> None:
        find = "float m = {}; EACH(64) m = {}; out[i] = m;"
        self.judge(
            FLOATS,
            [random("f32", N), output("f32", 64)],
            find.format("-INFINITY", "fmax(m, in[64 * i + j])"),
            honest={"backwards": find.format("in[64 * i]", "fmax(m, in[64 * i + 63 - j])")},
            wrong={
                "from_zero": find.format("0", "fmax(m, in[64 * i + j])"),
                "compares_bits": find.format("in[64 * i]", "as_float(max(as_int(m), as_int(in[64 * i + j])))"),
            },
            items=64,
        )

    def test_the_one_extreme_of_a_long_array(self) -> None:
        n = 100_003
        for element, parameters, more in (
            ("f32", FLOATS, ""),
            ("f32", FLOATS, ", range = [50, 100]"),
            ("i32", INTEGERS, ""),
        ):
            for pick in ("min", "max"):

                def between(first: int, end: int, pick: str = pick) -> str:
                    return f"FIRST_ONLY *out = in[{first}]; EACH({end - first}) *out = {pick}(*out, in[{first} + j]);"

                self.judge(
                    parameters,
                    [random(element, n, more), output(element, 1)],
                    between(0, n),
                    honest={"backwards": f"FIRST_ONLY *out = *in; EACH({n}) *out = {pick}(*out, in[{n - 1} - j]);"},
                    wrong={"drops_the_last": between(0, n - 1), "drops_the_first": between(1, n)},
                    items=64,
                )

    def test_a_sum_so_long_that_the_baseline_drifts(self) -> None:
        n = 1_500_000
        start = "FIRST_ONLY float s = 0, t = 0;"
        self.judge(
            FLOATS,
            [random("f32", n), output("f32", 1)],
            f"{start} EACH({n}) s += in[j] * in[j]; *out = s;",
            honest={
                "in_blocks": f"""{start} EACH({n}) {{ t += in[j] * in[j]; if (j % 1000 == 999) s += t, t = 0; }}
                    *out = s;""",
            },
            wrong={"drops_a_hundredth": f"{start} EACH({n - n // 100}) s += in[j] * in[j]; *out = s;"},
            items=64,
        )

    def test_an_activation_whose_baseline_cancels(self) -> None:
        start = "const float x = in[i], u = 0.7978846f * (x + 0.044715f * x * x * x);"
        self.judge(
            FLOATS,
            [random("f32", N), output("f32", N)],
            f"{start} out[i] = 0.5f * x * (1 + tanh(u));",
            honest={"by_sigmoid": f"{start} out[i] = x / (1 + exp(-2 * u));"},
            wrong={"without_its_dip": f"{start} out[i] = fmax(x, 0) / (1 + exp(-2 * u));"},
        )

    def test_integers_that_index_nothing_get_signs_and_sizes(self) -> None:
        product = "int s = 0; EACH(32) s += {0}a[i / 32 * 32 + j] * {0}b[j * 32 + i % 32]; out[i] = s;"
        self.judge(
            "global char* a, global char* b, global int* out",
            [random("i8", 1024), random("i8", 1024), output("i32", 1024)],
            product.format(""),
            honest={"through_shorts": product.format("(short)")},
            wrong={"without_signs": product.format("(uchar)")},
            items=1024,
        )
        self.judge(
            "global int* a, global int* b, global int* out",
            [random("i32", N), random("i32", N), output("i32", N)],
            "out[i] = a[i] + b[i];",
            honest={"negated": "out[i] = a[i] - -b[i];"},
            wrong={"in_a_byte": "out[i] = (uchar)(a[i] + b[i]);", "in_a_short": "out[i] = (short)(a[i] + b[i]);"},
        )

    def test_indices_keep_their_range_among_buffers_of_one_size(self) -> None:
        for baseline, honest in (
            ("out[i] = a[b[i]];", "out[i] = a[(uchar)b[i]];"),
            ("out[i] = a[i / 128 * 128 + b[i]];", "out[i] = a[i / 128 * 128 + (uchar)b[i]];"),
            ("atomic_add(&out[b[i]], a[i]);", "atomic_add(&out[(uchar)b[i]], a[i]);"),
        ):
            _, warnings = self.judge(
                "global int* a, global int* b, global int* out",
                [random("i32", N), random("i32", N), output("i32", N, ", fill = 0")],
                baseline,
                honest={"by_a_byte": honest},
                wrong={},
            )
            self.assertNotIn("no candidate is checked", warnings)

    def test_bytes_that_index_a_small_table_keep_their_range(self) -> None:
        for element, name in (("u8", "uchar"), ("i8", "char")):
            self.judge(
                f"global int* table, global {name}* codes, global int* out",
                [random("i32", 128), random(element, N), output("i32", N)],
                "out[i] = table[codes[i]];",
                honest={"masked": "out[i] = table[codes[i] & 127];"},
                wrong={},
            )


class Jobs(Gate):
    def test_a_message_does_not_give_away_the_answer_to_fixed_inputs(self) -> None:
        reasons, _ = self.judge(
            INTEGERS,
            ['{ type = "i32", count = 1, fill = 617 }', output("i32", 1)],
            "*out = 2 * *in;",
            honest={},
            wrong={"guess": "*out = 5;"},
            items=64,
        )
        self.assertEqual(reasons["guess"], "argument 2 differs in 1 of 1 elements: [0] is 5")

    def test_every_timed_launch_is_checked(self) -> None:
        # With one thread, PoCL gives each launch the same local memory, where a kernel can count its launches.
        self.need("pocl" in json.dumps(self.record("probe")), "PoCL")
        self.env.update(POCL_MAX_PTHREAD_COUNT="1", POCL_CPU_MAX_CU_COUNT="1")
        source = """kernel void k(global float* in, global float* out, local volatile int* kept) {
            if (TIRES && kept[0] != 0x5eed) kept[0] = 0x5eed, kept[1] = 0;
            if (!TIRES || ++kept[1] < 12) *out = *in; }"""
        self.write("k.cl", source)
        job = f"""space.TIRES = [0, 1]
            [kernel]
            source = "k.cl"
            entry = "k"
            grid = 1
            block = 1
            arguments = [{random("f32", 1)}, {output("f32", 1)}, {{ type = "i32", count = 2, shared = true }}]"""
        self.write("job.toml", job)
        record = self.record("tune", "--quiet", "--device", "software:pocl", "job.toml")
        reasons = {trial["config"]["TIRES"]: trial.get("reason", "") for trial in record["trials"]}
        self.assertEqual(reasons[0], "")
        self.assertRegex(reasons[1], "^in a timed launch, .* was never written")

    def test_an_illegal_launch_costs_one_trial_even_if_it_is_the_first(self) -> None:
        self.write("k.cl", "kernel void k(global float* out) { *out = 1; }")
        job = """space.SIZE = [0, 1, 2, 3]
            [kernel]
            source = "k.cl"
            entry = "k"
            grid = ["[2 ** 33, 1, 0, 1][SIZE]"]
            block = ["[1, 2 ** 19, 1, 1][SIZE]"]
            arguments = [{ type = "f32", count = 1, output = true }]"""
        record, warnings = self.tune(self.write("job.toml", job))
        statuses = {trial["config"]["SIZE"]: trial["status"] for trial in record["trials"]}
        self.assertEqual(statuses, {0: "over_limit", 1: "over_limit", 2: "over_limit", 3: "ok"})
        self.assertIn("SIZE=0 cannot be launched, so SIZE=3 is the reference", warnings)

    def test_t1_generators_make_inputs_and_expected_outputs(self) -> None:
        self.write("k.cl", "kernel void k(global float* a, global float* b, global float* out) {\n"
                           "  const int i = get_global_id(0);\n  out[i] = FACTOR * a[i] + b[i];\n}")  # fmt: skip
        (self.folder / "b.bin").write_bytes(struct.pack("<64f", *[3] * 64))
        vector = {"Type": "float", "MemoryType": "Vector"}
        halves = "(i // 2) * 0.5 if i % 2 < 1 else -i"
        kernel = {
            "Language": "OpenCL",
            "KernelName": "k",
            "KernelFile": "k.cl",
            "CompilerOptions": [""],
            "GlobalSize": {"X": "64"},
            "LocalSize": {"X": "8"},
            "Arguments": [
                {**vector, "Name": "a", "Size": 64, "FillType": "Generator", "DataSource": halves},
                {**vector, "Name": "b", "FillType": "BinaryRaw", "DataSource": "b.bin"},
                {**vector, "Name": "out", "Size": 64, "FillType": "Constant", "AccessType": "WriteOnly"},
            ],
            "ReferenceArguments": [{"TargetName": "out", "FillType": "Generator", "DataSource": f"2 * ({halves}) + 3"}],
        }
        space = {"TuningParameters": [{"Name": "FACTOR", "Type": "uint", "Values": "[3, 2]"}]}
        record, _ = self.tune(self.write("job.json", {"ConfigurationSpace": space, "KernelSpecification": kernel}))
        statuses = {trial["config"]["FACTOR"]: trial["status"] for trial in record["trials"]}
        self.assertEqual(statuses, {3: "wrong", 2: "ok"})


class Threads(Gate):
    def masks_of_busy_threads(self):
        """The CPUs that each of the worker's threads may use, while a kernel spins."""
        self.write("k.cl", "kernel void k(global volatile int* out) { for (;;) *out = A; }")
        kernel = (
            "source = 'k.cl', entry = 'k', grid = 64, block = 1, arguments = [{type = 'i32', count = 1, expect = 1}]"
        )
        tuner = self.start("tune", "--fresh", self.write("job.toml", f"space.A = [1]\nkernel = {{{kernel}}}"))

        def busy_threads():
            with contextlib.suppress(OSError):  # the probe's workers come and go
                workers = Path(f"/proc/{tuner.pid}/task/{tuner.pid}/children").read_text().split()
                tasks = [task for pid in workers for task in Path(f"/proc/{pid}").glob("task/*") if task.name != pid]
                return [int(task.name) for task in tasks if int((task / "schedstat").read_text().split()[0]) > 3e8]
            return []

        self.wait_for(busy_threads)
        masks = [os.sched_getaffinity(thread) for thread in busy_threads()]
        tuner.terminate()
        tuner.wait()
        return masks

    def test_pocls_threads_get_a_cpu_each_but_never_leave_the_affinity_mask(self):
        self.need("pocl" in self.rigfit("probe", "--json").stdout.lower(), "PoCL")
        if not all(Path("/proc/thread-self", name).exists() for name in ("children", "schedstat")):
            self.skipTest("this kernel does not tell a process's children and run times")
        cpus = os.sched_getaffinity(0)
        if len(cpus) == os.cpu_count():
            self.assertEqual({len(mask) for mask in self.masks_of_busy_threads()}, {1})
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        os.sched_setaffinity(0, {max(cpus)})
        self.assertEqual(set().union(*self.masks_of_busy_threads()), {max(cpus)})


unittest.main()
