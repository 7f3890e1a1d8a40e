#!/usr/bin/env python3
"""Includes point one way between folders and inside them, in the generator and the runtime."""

import graphlib
import re
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
ROOTS = (TOP / "gen", TOP / "runtime")


def folders(root: Path) -> list[str]:
    return re.findall(r"subdir\('(\w+)'\)", (root / "meson.build").read_text())


def includes(root: Path) -> list[tuple[Path, Path]]:
    pairs = []
    for file in sorted(file for name in folders(root) for file in (root / name).rglob("*.[ch]")):
        for name in re.findall(r'^#include "(\w+/[\w/]+\.h)"', file.read_text(), re.MULTILINE):
            pairs.append((file.relative_to(root), Path(name)))
    return pairs


class Layers(unittest.TestCase):
    def test_a_folder_includes_only_from_those_before_it(self) -> None:
        for root in ROOTS:
            order = folders(root)
            pairs = [(file, header) for file, header in includes(root) if (root / header).exists()]
            self.assertGreater(len(pairs), 50)
            backwards = [
                f"{file} includes {header}"
                for file, header in pairs
                if order.index(header.parts[0]) > order.index(file.parts[0])
            ]
            self.assertEqual(backwards, [])

    def test_no_files_include_each_other_in_a_circle(self) -> None:
        """A source file and its header count as one."""
        for root in ROOTS:
            sorter: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
            for file, header in includes(root):
                if file.with_suffix("") != header.with_suffix(""):
                    sorter.add(file.with_suffix(""), header.with_suffix(""))
            self.assertGreater(len(list(sorter.static_order())), 40)

    def test_the_runtime_stands_without_the_generator_and_jit_comes_last(self) -> None:
        runtime = TOP / "runtime"
        self.assertEqual(
            [pair for pair in includes(runtime) if not (runtime / pair[1]).exists()], []
        )
        self.assertEqual(folders(runtime)[-1], "jit")


if __name__ == "__main__":
    unittest.main()
