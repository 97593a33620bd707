"""The check that scripts/package and scripts/gpu-check make must be able to fail."""

import shutil
import sys
import unittest

from bed import ROOT, Bed


class GlibcFloor(Bed):
    def link(self, *options):
        self.need(shutil.which("g++"), "g++")
        # getrandom came with glibc 2.25.
        self.write("tree/a.cpp", "#include <sys/random.h>\nlong f(char* to) { return getrandom(to, 1, 0); }")
        self.run_program("g++", "-shared", "-fPIC", "-Wl,--as-needed", "tree/a.cpp", "-o", "tree/a.so", *options)

    def check(self, floor, path, status):
        return self.run_program(sys.executable, ROOT / "scripts/lib/glibc_floor.py", floor, path, status=status).stderr

    def test_a_newer_symbol_is_named_in_a_folder_a_tarball_and_a_wheel(self):
        self.link()
        archives = [shutil.make_archive(self.folder / "a", kind, self.folder / "tree") for kind in ("gztar", "zip")]
        for path in ["tree", *archives]:
            self.assertIn("a.so needs GLIBC_2.25 (getrandom)", self.check("2.24", path, 1))
            self.check("2.25", path, 0)
        self.check("2.9", "tree", 1)

    def test_another_library_and_a_run_path_are_refused(self):
        self.link("-Wl,--no-as-needed,-rpath,/elsewhere", "-lstdc++")
        faults = self.check("2.28", "tree", 1)
        self.assertIn("needs libstdc++.so.6", faults)
        self.assertIn("run path", faults)

    def test_nothing_to_check_is_no_pass(self):
        self.write("tree/notes", "text")
        self.assertIn("holds no program", self.check("2.28", "tree", 1))


unittest.main()
