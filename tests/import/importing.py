"""Runs `ckgen import` in a folder of its own, and reads the config that it writes."""

import configparser
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

Sections = dict[str, dict[str, str]]


class ImportTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, text: str, encoding: str = "utf-8") -> str:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode(encoding))
        return name

    def ckgen(self, words: str, status: int = 0) -> str:
        command = [os.environ["CKGEN"], *words.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def imported(self, words: str) -> Sections:
        """Gives each operation's keys, with the defaults among them. `text` keeps the config."""
        self.ckgen(f"import {words} -o c.ini")
        self.text = (self.folder / "c.ini").read_text()
        ini = configparser.ConfigParser(default_section="defaults", inline_comment_prefixes=";")
        ini.read_string(self.text)
        return {
            name.partition(".")[2]: {key: " ".join(text.split()) for key, text in ini[name].items()}
            for name in ini.sections()
            if name.startswith(("gemm.", "moe."))
        }

    def refused(self, words: str, message: str) -> None:
        self.assertIn(message, self.ckgen(f"import {words} -o refused.ini", 2))
        self.assertFalse((self.folder / "refused.ini").exists())


def keys(text: str) -> dict[str, str]:
    """From "type = f16; layout = rrr"."""
    return {item.split(" = ")[0]: item.split(" = ")[1] for item in text.split("; ")}
