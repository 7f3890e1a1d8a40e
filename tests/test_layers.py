#!/usr/bin/env python3
"""Includes point one way between the generator's folders and inside them."""

import graphlib
import re
import unittest
from pathlib import Path

GEN = Path(__file__).resolve().parents[1] / "gen"


def includes() -> list[tuple[Path, Path]]:
    pairs = []
    for file in sorted(GEN.rglob("*.[ch]")):
        for name in re.findall(r'^#include "(\w+/[\w/]+\.h)"', file.read_text(), re.MULTILINE):
            pairs.append((file.relative_to(GEN), Path(name)))
    return pairs


class Layers(unittest.TestCase):
    def test_a_folder_includes_only_from_those_before_it(self) -> None:
        order = re.findall(r"subdir\('(\w+)'\)", (GEN / "meson.build").read_text())
        pairs = includes()
        self.assertGreater(len(pairs), 100)
        backwards = [
            f"{file} includes {header}"
            for file, header in pairs
            if (GEN / header).exists() and order.index(header.parts[0]) > order.index(file.parts[0])
        ]
        self.assertEqual(backwards, [])

    def test_no_files_include_each_other_in_a_circle(self) -> None:
        """A source file and its header count as one."""
        sorter: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
        for file, header in includes():
            if file.with_suffix("") != header.with_suffix(""):
                sorter.add(file.with_suffix(""), header.with_suffix(""))
        self.assertGreater(len(list(sorter.static_order())), 100)


if __name__ == "__main__":
    unittest.main()
