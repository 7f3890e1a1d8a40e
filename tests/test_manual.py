#!/usr/bin/env python3
"""The manual has no dead link, in the source tree or in an installation.

CKGEN_BUILD names a configured build folder. Nothing in it has to be built.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("configs", "fitter", "gen", "packaging", "runtime", "templates", "tests")


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page: Path) -> set[str]:
    """Spells the headings as GitHub does."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))


def leads_somewhere(root: Path, page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = (page.parent / path if path else page).resolve()
    if not target.exists() or not target.is_relative_to(root.resolve()):
        return False
    return not anchor or anchor in anchors(target)


def pages(root: Path) -> list[str]:
    found = [root / "README.md", root / "CHANGELOG.md", *sorted(root.glob("docs/*.md"))]
    return [str(page.relative_to(root)) for page in found]


def dead_links(root: Path) -> list[str]:
    return [
        f"{name}: {link}"
        for name in pages(root)
        for link in links(root / name)
        if not leads_somewhere(root, root / name, link)
    ]


class Manual(unittest.TestCase):
    def test_links_in_the_source_tree(self) -> None:
        self.assertEqual(dead_links(ROOT), [])

    def test_links_in_an_installation(self) -> None:
        build = os.environ.get("CKGEN_BUILD")
        if not build:
            self.skipTest("CKGEN_BUILD is not set; a subproject installs nothing")
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--no-rebuild", "--quiet", "--tags", "doc", "--destdir", folder]
            subprocess.run(["meson", "install", "-C", build, *flags], check=True)
            (root,) = Path(folder).rglob("doc/ckgen")
            self.assertEqual(pages(root), pages(ROOT))
            self.assertEqual(dead_links(root), [])

    def test_the_readme_lists_every_page(self) -> None:
        self.assertLessEqual(set(pages(ROOT)), {"README.md", *links(ROOT / "README.md")})

    def test_the_sources_name_pages_that_exist(self) -> None:
        files = [file for top in SOURCES for file in (ROOT / top).rglob("*") if file.is_file()]
        mentions = [
            (file, link)
            for file in files
            if "__pycache__" not in file.parts
            for link in re.findall(r"\bdocs/\w+\.md(?:#[\w-]+)?", file.read_text("latin-1"))
        ]
        self.assertGreater(len(mentions), 10)
        dead = [
            f"{file.relative_to(ROOT)}: {link}"
            for file, link in mentions
            if not leads_somewhere(ROOT, ROOT / "README.md", link)
        ]
        self.assertEqual(dead, [])

    def test_each_kind_of_dead_link_is_found(self) -> None:
        dead = ["gone.md", "README.md#gone", "#gone", ".."]
        live = ["README.md", "README.md#amds-kernels", "#changes"]
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            (root / "README.md").write_text("## AMD's `kernels`\n```\n# Gone\n```\n")
            text = "".join(f"[`a`]({link})\n" for link in dead + live)
            (root / "CHANGELOG.md").write_text(f"# Changes\n{text}`f[0](x)`\n")
            self.assertEqual(dead_links(root), [f"CHANGELOG.md: {link}" for link in dead])


if __name__ == "__main__":
    unittest.main()
