"""Files of another encoding, format or kind than is asked for, and files too large for the memory at hand."""

import gzip
import io
import json
import pickle
import struct
import subprocess
import unittest
import zipfile

from bed import RIGFIT, ROOT, Bed, machine

HOST = ROOT / "examples/hosts/h100-x8.json"
KERNEL = b"kernel void k(global float* a) {}\n"
FLOATS = struct.pack("<64f", *[2.5] * 64)
HEADER = b"{'descr': '<f4', 'fortran_order': False, 'shape': (64,), }".ljust(117) + b"\n"
NPY = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(HEADER)) + HEADER + FLOATS


def zipped(name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, NPY)
    return data.getvalue()


class Files(Bed):
    def put(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def check_kernel(self, status, source=KERNEL, data=FLOATS, element="f32", count=64):
        self.put("k.cl", source)
        self.put("a.bin", data)
        argument = f'{{ type = "{element}", count = {count}, file = "a.bin", output = true, expect = 1 }}'
        kernel = f'source = "k.cl"\nentry = "k"\ngrid = [1]\nblock = [64]\narguments = [{argument}]\n'
        return self.rigfit(
            "check", self.write("job.toml", "[space]\nx = [1]\n[kernel]\n" + kernel), status=status
        ).stdout


class Arrays(Files):
    def test_a_npy_file_is_known_by_its_contents(self):
        self.assertIn("ok (job)", self.check_kernel(0, data=NPY))
        self.assertIn("a.bin: it holds f32, but the argument is i32", self.check_kernel(1, data=NPY, element="i32"))

    def test_other_formats_are_refused_by_name(self):
        tensors = b'{"a":{"dtype":"F32","shape":[64],"data_offsets":[0,256]}}'
        formats = {
            zipped("arr_0.npy"): "an .npz archive",
            zipped("model/data.pkl"): "a PyTorch checkpoint",
            struct.pack("<Q", len(tensors)) + tensors + FLOATS: "a safetensors file",
            gzip.compress(FLOATS): "compressed with gzip",
            b"2.500000000000000000e+00\n" * 64: "text",
            b"# x y\n" + b"1,2\n" * 32: "text",
            json.dumps([2.5] * 64).encode(): "text",
            **{pickle.dumps([2.5] * 64, protocol): "a Python pickle" for protocol in range(5)},
        }
        for data, name in formats.items():
            for element in ("f32", "u8"):
                self.assertIn(f"a.bin: it is {name}", self.check_kernel(1, data=data, element=element))

    def test_raw_elements_that_look_like_something_else_still_load(self):
        for element, width, data in [
            ("i32", 4, struct.pack("<64i", 640, *range(63))),  # starts as a pickle does
            ("f16", 2, b"44" * 64),
            ("u8", 1, b"\n" * 64),
            ("u8", 1, b"Some text for a kernel to search,\nin 2 lines of prose.\n"),
            ("u8", 1, b"PK" + bytes(62)),
        ]:
            self.assertIn("ok (job)", self.check_kernel(0, data=data, element=element, count=len(data) // width))


class Encodings(Files):
    def test_text_that_is_not_utf8_is_refused_with_its_line(self):
        for name, data in {
            "settings.toml": b"[defaults]\nname = 'caf\xe9'\n",
            "job.toml": b"[space]\nx = ['caf\xe9']\n",
            "manifest.toml": b"[[runtime]]\nid = 'caf\xe9'\n",
            "host.json": b'{"format": "rigfit.host",\n"hostname": "caf\xe9"}',
        }.items():
            said = self.rigfit("check", self.put(name, data), status=1).stdout
            self.assertIn(f"{name}:2: the byte 0xe9 is not valid UTF-8", said)
        said = self.rigfit("export", self.put("r.cbor", b"\xa1\x61a\x64caf\xe9"), "--to", "json", status=2).stderr
        self.assertIn("r.cbor: the text 'caf\\xe9' is not valid UTF-8", said)

    def test_only_the_comments_of_a_kernel_may_have_another_encoding(self):
        comments = b"// M\xfcller's\n/* \xa9\n \"\xe9 */\n"
        self.assertIn("ok (job)", self.check_kernel(0, source=comments + KERNEL))
        for code in (b"constant char c = '\xe9';\n", b'constant char s[] = "\\" // \xe9";\n'):
            self.assertIn("k.cl:4: the byte 0xe9 is not valid UTF-8", self.check_kernel(1, source=comments + code))


class Memory(Files):
    def within(self, megabytes, *arguments):
        command = ["sh", "-c", f'ulimit -v {megabytes * 1024} && exec "$@"', "sh", RIGFIT, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, errors="replace")

    def setUp(self):
        super().setUp()
        if self.within(40, "--version").returncode != 0:
            self.skipTest("a sanitizer needs more address space")

    def test_running_out_is_an_error_with_a_message(self):
        many = ",".join(["0"] * 300_000)
        trials = [{"config": {"a": i}, "value": 1, "status": "ok"} for i in range(40_000 * 2)]
        head = {"format": "rigfit.tuning", "version": 1, "app": "a", "job": "j", "device": "cpu", "goal": "min"}
        self.write("r.json", {**head, "unit": "s", "verdict": "best_found", "trials": trials})
        self.rigfit("export", "r.json", "--to", "cbor", "--out", "r.cbor")
        self.write("plain.toml", f"[defaults]\ntable = [{many}]\n")
        self.write("escaped.toml", f'[defaults]\ntext = "\\n"\ntable = [{many}]\n')
        self.write("t.csv", "a,b,time_ms\n" + "".join(f"{i // 400},{i % 400},1\n" for i in range(160_000)))
        for command in (
            ["resolve", "./plain.toml", "--host", HOST, "--json"],
            ["check", "escaped.toml"],
            ["export", "r.json", "--to", "cbor"],
            ["export", "r.cbor", "--to", "t4"],
            ["tune", "--replay", "t.csv", "--budget", "1"],
        ):
            endings = []
            for megabytes in range(40, 400, 8):
                done = self.within(megabytes, *command)
                if done.returncode == 0:
                    break
                endings.append((done.returncode, done.stderr))
            self.assertEqual((set(endings), done.returncode), ({(3, "rigfit: out of memory\n")}, 0), command)

    def test_a_large_file_of_another_kind_is_refused_before_it_is_parsed(self):
        count = 4_000_000  # as a tree, 160 MB
        data = '"data": [' + "0," * count + "0]"
        for file, cause in {
            self.write("list.json", "[" + "0," * count + "0]"): "expected a table",
            self.write("table.json", "{" + data + "}"): "'format' is missing",
            self.write("late.json", "{" + data + ',\n"format": "geo"}'): "late.json:2: the format is 'geo'",
            self.put("table.cbor", b"\xa1\x61a\x9a" + count.to_bytes(4, "big") + bytes(count)): "'format' is missing",
        }.items():
            for command in (["check"], ["report"], ["promote"], ["compare", file], ["probe", "--host"]):
                done = self.within(100, *command, file)
                self.assertIn(cause, done.stdout + done.stderr)
        self.assertIn("not a manifest", self.within(100, "select", "table.json", "--host", HOST).stderr)
        self.assertIn("'KernelSpecification' is missing", self.within(100, "tune", "table.json").stderr)

    def test_a_large_record_loads_wherever_its_format_stands(self):
        padding = {"notes_of_another_tool": ["format"] * 200_000}
        foreign = json.loads(self.rigfit("export", HOST, "--to", "mesh-llm").stdout)
        for record in ({**padding, **machine()}, {**machine(), **padding}, {**padding, "host": foreign}):
            self.assertRegex(self.rigfit("check", self.write("r.json", record)).stdout, r"ok \((profile|host)\)")


unittest.main()
