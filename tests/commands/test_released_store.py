"""A whole store as release 0.1 wrote it, under the names that it gave its files."""

import json
import os
import shutil
import time
import unittest
from pathlib import Path

from bed import RIGFIT
from store_bed import RELEASED, StoreBed, outcome

PINNED = RELEASED / "store"
CHAT = "home/tuned/chat-0b5b348b/0c4bf0a09b01.json"
JOURNAL = "home/journals/b4f616549ec51e71"


def digest(text):
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


def journal_name(folder):
    """As 0.1 named the journal of the pinned job, if that lay in `folder`."""
    result = json.loads((PINNED / CHAT).read_text())
    device = json.loads((PINNED / JOURNAL / "tuning.json").read_text())["device"]
    command = {"env": {"CHAT_X": "{x}"}, "run": ["sh", "bench.sh"]}
    sections = [command, None, {"regex": r"cost (\d+)"}, None, {"same_output": True}]
    parts = [Path(CHAT).stem, result["driver"], folder, device, *sections, result["depends"][0]["hash"]]
    return digest(json.dumps([*parts, {"x": 1}], sort_keys=True, separators=(",", ":")))


class ReleasedStore(StoreBed):
    """The stand-in card and a single CPU make the hardware the same on every machine."""

    def setUp(self):
        super().setUp()
        self.use_small_card()
        self.folder = self.folder.resolve()
        for file in PINNED.iterdir():
            if file.is_file():
                shutil.copy(file, self.folder)
        time.sleep(0.05)  # the store was written after the files that it rests on
        for file in PINNED.glob("home/**/*"):
            name = str(file.relative_to(PINNED)).replace(Path(JOURNAL).name, journal_name(str(self.folder)))
            if file.is_dir():
                (self.folder / name).mkdir(parents=True)
            else:
                (self.folder / name).write_text(file.read_text().replace("/example", str(self.folder)))

    def on_one_cpu(self, *arguments):
        done = self.run_program("taskset", "-c", min(os.sched_getaffinity(0)), RIGFIT, *arguments)
        self.assertNotIn("warning", done.stderr)
        return done.stdout

    def chat(self):
        return json.loads(self.on_one_cpu("resolve", "chat", "--context", "size=8", "--json"))

    def test_its_results_apply(self):
        self.assertEqual((self.chat()["values"], self.chat()["env"]), ({"x": 4}, {"CHAT_X": "4"}))
        self.assertEqual(self.on_one_cpu("exec", "server", "--", "./server", "{threads}"), "rate 2\n")

    def test_its_results_keep_their_ids(self):
        listed = json.loads(self.on_one_cpu("tuned", "list", "--json"))["results"]
        self.assertEqual(
            {row["id"]: row["state"] for row in listed}, {"0c4bf0a09b01": "fresh", "0703d6f0b7ba": "fresh"}
        )
        self.on_one_cpu("tuned", "remove", "0c4bf0a09b01")
        self.assertFalse((self.folder / CHAT).exists())

    def test_its_results_lapse(self):
        self.write("weights.txt", "another\n")
        self.assertEqual(self.chat()["values"], {})

    def test_its_journal_resumes(self):
        self.assertEqual(journal_name("/example"), Path(JOURNAL).name)
        tuning = json.loads(self.on_one_cpu("tune", "job.toml", "--quiet", "--json"))
        self.assertEqual(outcome(tuning), outcome(json.loads((PINNED / JOURNAL / "tuning.json").read_text())))
        self.assertEqual(self.take_runs(), [])
        self.assertEqual(len(list(self.folder.glob("home/tuned/chat-*/*.json"))), 1)

    def test_its_profile_is_found_under_the_machines_name(self):
        file = self.only("home/profiles/*.json")
        installation = Path("/etc/machine-id").read_text() if Path("/etc/machine-id").exists() else ""
        fingerprint = json.loads(self.on_one_cpu("probe", "--json"))["fingerprint"]
        figures = json.loads(file.read_text())["measurements"]
        file.rename(file.with_name(f"{fingerprint}-{digest(installation)[:6]}.json"))
        self.assertEqual(json.loads(self.on_one_cpu("profile", "--show", "--json"))["measurements"], figures)

    def test_a_machine_keeps_its_fingerprint(self):
        tree = {
            "proc/cpuinfo": "processor\t: 0\nvendor_id\t: AuthenticAMD\nmodel name\t: Some CPU\n",
            "proc/meminfo": "MemTotal: 33554432 kB\n",
            "proc/sys/kernel/arch": "x86_64\n",
            "sys/devices/system/cpu/online": "0\n",
        }
        for name, text in tree.items():
            self.write(f"root/{name}", text)
        self.assertEqual(self.record("probe", "--sysroot", "root")["fingerprint"], "60ac4804ab597793")


unittest.main()
