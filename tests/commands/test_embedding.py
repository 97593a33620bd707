"""CMake's rigfit_embed_settings, in a project whose stand-in for the library prints what it is given."""

import shutil
import unittest

from bed import RIGFIT, ROOT, Bed

PROJECT = f"""
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)
include("{ROOT}/cmake/EmbedSettings.cmake")
add_executable(rigfit::program IMPORTED GLOBAL)
set_target_properties(rigfit::program PROPERTIES IMPORTED_LOCATION "${{PROGRAM}}")
add_executable(app main.c)
target_include_directories(app PRIVATE "{ROOT}/include")
add_subdirectory(settings)
"""

MAIN = """
#include <rigfit/rigfit.h>
#include <stdio.h>
rigfit_status rigfit_embed_settings(const char* name, const rigfit_file* files, size_t count) {
  for (size_t i = 0; i < count; ++i) printf("%s: %s, %zu\\n", name, files[i].path, files[i].size);
  return RIGFIT_OK;
}
int main(void) { return 0; }
"""


class Embedding(Bed):
    def setUp(self) -> None:
        super().setUp()
        self.need(shutil.which("cmake") and shutil.which("cc"), "cmake and cc")
        self.write("CMakeLists.txt", PROJECT)
        self.write("main.c", MAIN)
        self.write("settings/CMakeLists.txt", "rigfit_embed_settings(app index.toml NAME demo)")
        self.write("settings/sub dir/a.toml", "\"include\" = '../b.toml'")
        self.write("settings/b.toml", "n = 1")
        (self.folder / "settings/index.toml").write_text("defaults.include = 'sub dir/a.toml'", encoding="utf-16")

    def build(self, status: int = 0) -> str:
        done = self.run_program("cmake", "--build", "build", status=status)
        return done.stdout + done.stderr

    def test_every_include_is_embedded_and_an_edit_of_one_rebuilds(self) -> None:
        self.run_program("cmake", "-B", "build", "-G", "Ninja", f"-DPROGRAM={RIGFIT}")
        self.build()
        self.assertEqual(
            self.run_program("build/app").stdout.splitlines(),
            ["demo: index.toml, 72", "demo: sub dir/a.toml, 23", "demo: sub dir/../b.toml, 5"],
        )
        self.write("settings/b.toml", "n = 1000")
        self.build()
        self.assertIn("b.toml, 8", self.run_program("build/app").stdout)
        self.write("settings/b.toml", "n =")
        self.assertIn("b.toml:1: not valid TOML", self.build(status=1))

    def test_a_cross_build_runs_the_build_machines_program(self) -> None:
        cross = ["-DCMAKE_SYSTEM_NAME=Linux", "-DPROGRAM=/none", f"-DRIGFIT_HOST_PROGRAM={RIGFIT}"]
        self.run_program("cmake", "-B", "build", *cross)
        self.build()
        self.assertIn("demo: index.toml", self.run_program("build/app").stdout)


if __name__ == "__main__":
    unittest.main()
