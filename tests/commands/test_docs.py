"""The parts of the manual that a machine can check."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
QUOTED_VARIABLE = re.compile(r'"(RIGFIT_[A-Z0-9_]*[A-Z0-9])"')


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading(self) -> None:
        links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))]
        self.assertTrue(links)
        for page, link in links:
            with self.subTest(page=page.name, link=link):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors_of(target))

    def test_the_table_has_exactly_the_variables_that_the_code_reads(self) -> None:
        sources = [*ROOT.glob("src/**/*.?pp"), *ROOT.glob("python/**/*.py")]
        read = {name for source in sources for name in QUOTED_VARIABLE.findall(source.read_text(encoding="utf-8"))}
        read |= set(re.findall(r"\$\{(RIGFIT_\w+):-", (ROOT / "scripts/lib/environment.sh").read_text()))
        first_cells = re.findall(r"^\| ([^|]*)\|", prose_of(ROOT / "docs/environment.md"), re.MULTILINE)
        self.assertEqual(set(re.findall(r"RIGFIT_\w+", " ".join(first_cells))), read)


if __name__ == "__main__":
    unittest.main()
