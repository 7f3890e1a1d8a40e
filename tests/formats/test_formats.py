#!/usr/bin/env python3
"""What a release has stored or offered keeps working: test_formats.py CKGEN

The files in v1/ stand for users' own. Never change them; a new version gets a new folder.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNTIME = HERE.parents[1] / "runtime"
PUBLIC_HEADERS = (
    RUNTIME / "include/ckrt.h",
    RUNTIME / "sim/cksim.h",
    RUNTIME / "sim/cksim_inspect.h",
)
CKGEN = str(Path(sys.argv.pop(1)).resolve())


def declarations(text: str) -> dict[str, list[str]]:
    """Each function and type of a header, with the members that it has in order."""
    text = re.sub(r'/\*.*?\*/|^#[^\n]*|extern "C" \{|^\}$', "", text, flags=re.S | re.M)
    text = re.sub(r"union \{([^;]*;)[^}]*\};", r"\1", text)  # The first member is the old one.
    found = {}
    for head, body, tail in re.findall(r"([^;{]+)(?:\{([^}]*)\}([^;]*))?;", text):
        name = " ".join((head + tail).split()).replace("( ", "(")
        members = re.split(";" if ";" in body else ",", body)
        found[name] = [" ".join(member.split()) for member in members if member.strip()]
    return found


def outline(value: object, path: str = "") -> set[str]:
    """The path and the type of each member of some JSON."""
    if isinstance(value, dict):
        named = path == ".objects"  # A survey's code objects go by their kernels' names.
        return {
            line
            for key, item in value.items()
            for line in outline(item, f"{path}.{'NAME' if named else key}")
        }
    if isinstance(value, list):
        return {line for item in value for line in outline(item, f"{path}[]")}
    return set() if value is None else {f"{path}: {type(value).__name__.replace('int', 'float')}"}


class Version1(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, HERE)
        os.chdir(shutil.copytree(HERE / "v1", folder.name, dirs_exist_ok=True))
        os.environ["XDG_CACHE_HOME"] = f"{folder.name}/cache"

    def ckgen(self, words: str, status: int = 0) -> str:
        done = subprocess.run(
            [CKGEN, *words.split()], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout.decode())
        return done.stdout.decode()

    def edit(self, name: str, old: str, new: str) -> None:
        text = Path(name).read_text()
        self.assertIn(old, text)
        Path(name).write_text(text.replace(old, new, 1))

    def still_has(self, written: str, sample: str) -> None:
        old, new = (json.loads(Path(name).read_text()) for name in (sample, written))
        self.assertEqual((new["format"], new["version"]), (old["format"], old["version"]))
        self.assertEqual(outline(old) - outline(new), set())

    def test_commands_keep_their_flags(self) -> None:
        for line in Path("flags.txt").read_text().splitlines():
            command, *flags = line.split()
            self.assertEqual(set(flags) - set(self.ckgen(f"{command} --help").split()), set())

    def test_keys_keep_their_words(self) -> None:
        """A word need not suit this operation, but must be known."""
        for line in Path("words.txt").read_text().splitlines():
            Path("w.ini").write_text(f"[defaults]\n{line}\nstop = here\n")
            errors = re.findall(r"w\.ini:(\d+):\d+: error", self.ckgen("w.ini", status=2))
            self.assertIn("3", errors)
            self.assertNotIn("2", errors, line)

    def test_functions_stay_and_structs_only_grow(self) -> None:
        self.ckgen("every.ini")
        headers = (*PUBLIC_HEADERS, Path("out/every.h"))
        now = declarations("".join(path.read_text() for path in headers))
        for name, members in json.loads(Path("declarations.json").read_text()).items():
            self.assertIn(name, now)
            self.assertEqual(now[name][: len(members)], members, name)

    def test_every_tuned_row_is_dispatched(self) -> None:
        self.assertNotIn("no longer", self.ckgen("tuned.ini"))
        for row in json.loads(Path("tuning.json").read_text())["rows"]:
            said = self.ckgen(f"explain tuned.ini --arch {row['arch']} --shape 16x512x4096")
            tiles = 512 // int(row["keys"]["tile"].split("x")[1])
            picked = f"_{row['keys']['tile']}_.*: {tiles * row['splits']} workgroups.*tuning file"
            self.assertRegex(said, picked)

    def test_a_row_that_cannot_be_planned_costs_only_itself(self) -> None:
        self.edit("tuning.json", '"stages": "2"', '"stages": "64"')
        self.assertIn("1 of the rows for op on gfx942 no longer suit", self.ckgen("tuned.ini"))
        for arch, tuned in (("gfx942", False), ("sm_90a", True)):
            said = self.ckgen(f"explain tuned.ini --arch {arch} --shape 16x512x4096")
            self.assertEqual("tuning file" in said, tuned, said)

    def test_rows_for_nothing_in_the_config_get_a_notice(self) -> None:
        self.assertNotIn("note", self.ckgen("tuned.ini --arch gfx942"))
        self.edit("tuning.json", "sm_90a", "sm_99")
        self.edit("tuned.ini", "gemm.op", "gemm.renamed")
        said = self.ckgen("tuned.ini")
        self.assertIn("tuned.ini has no operation 'op'", said)
        self.assertIn("there is no arch 'sm_99'", said)

    def test_reports_merge_whole_and_serve_as_baselines(self) -> None:
        said = self.ckgen("merge verify.json --baseline verify.json --json merged.json")
        self.assertIn("2 compared, 0 worse", said)
        self.still_has("merged.json", "verify.json")
        old, new = (json.loads(Path(name).read_text()) for name in ("verify.json", "merged.json"))
        self.assertEqual(new["targets"], old["targets"])

    def test_written_reports_keep_their_members(self) -> None:
        self.ckgen("build one.ini")
        self.still_has("out/manifest.json", "manifest.json")
        self.ckgen(f"inspect {next(Path('out').rglob('*.hsaco'))} --json new.json")
        self.still_has("new.json", "inspect.json")
        self.ckgen("bench one.ini --device sim --shape 16x16x256 --json times.json")
        self.still_has("times.json", "bench.json")
        self.ckgen("verify one.ini --device sim --json cases.json")
        self.still_has("cases.json", "verify.json")
        self.ckgen("survey --device sim --only f16_sums,launch,split_unordered -o found.json")
        self.still_has("found.json", "survey.json")

    def test_an_old_folder_is_brought_up_to_date(self) -> None:
        for line_end in (b"\n", b"\r\n"):
            Path("out/kernels").mkdir(parents=True, exist_ok=True)
            Path("out/kernels/old.hip").write_text("old")
            Path("out/.one.ckgen").write_bytes(Path("ledger").read_bytes().replace(b"\n", line_end))
            self.ckgen("one.ini")
            self.assertFalse(Path("out/kernels/old.hip").exists())

    def test_a_newer_version_is_refused_and_left_alone(self) -> None:
        self.ckgen("one.ini -o made")
        for name, old, command in (
            ("every.ini", "format = 1", "every.ini"),
            ("tuning.json", '"version": 1', "tune tuned.ini --device sim"),
            ("verify.json", '"version": 1', "merge verify.json"),
            ("made/.one.ckgen", "ckgen files 1", "one.ini -o made"),
        ):
            self.edit(name, old, old + "00")
            self.assertIn("needs a newer ckgen", self.ckgen(command, status=2))
            self.assertIn(old + "00", Path(name).read_text())


if __name__ == "__main__":
    unittest.main()
