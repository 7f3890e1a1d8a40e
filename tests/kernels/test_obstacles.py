"""When the machine keeps a compiler from running, the message names that, and not the compiler."""

import os
import shlex
import subprocess
import unittest

from fixture import CKGEN, Fixture

UNSHARE = ["unshare", "--map-root-user", "--mount"]


class Obstacles(Fixture):
    def setUp(self) -> None:
        super().setUp()
        self.configure("type = bf16; tile = 32x32x32; fallback = no")

    def after(self, script: str, *words: str, prefix: list[str] | None = None) -> tuple[int, str]:
        """Runs ckgen with an empty cache, in a shell that has first run the script."""
        command = f"rm -rf cache; {script} && {shlex.join([CKGEN, *words])}"
        done = subprocess.run(
            [*(prefix or []), "sh", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=self.folder,
            env=os.environ | self.environment,
            check=False,
        )
        return done.returncode, done.stdout

    def blames(self, cause: str, script: str, *flags: str, prefix: list[str] | None = None) -> None:
        for command in ["build"], ["verify", "--device=sim", "--shape=8x8x8"]:
            status, said = self.after(script, *command, "t.ini", *flags, prefix=prefix)
            self.assertEqual(status, 3, said)
            self.assertIn("error: ", said)
            self.assertIn(cause, said)
            self.assertNotRegex(said, "no compiler|install")

    def mount(self, options: str) -> str:
        """A script that makes `disk` a file system of its own. It has to run under UNSHARE."""
        (self.folder / "disk").mkdir(exist_ok=True)
        script = f"mount -t tmpfs -o {options} none disk"
        if self.after(script, "--version", prefix=UNSHARE)[0] != 0:
            self.skipTest("this needs a mount namespace")
        return script

    def test_a_missing_tmpdir(self) -> None:
        self.blames("in /no/such: No such file or directory; set TMPDIR", "export TMPDIR=/no/such")

    def test_a_tmpdir_that_is_a_file(self) -> None:
        self.blames("in t.ini: Not a directory; set TMPDIR", "export TMPDIR=t.ini")

    def test_a_read_only_tmpdir(self) -> None:
        script = f"{self.mount('ro')} && export TMPDIR=disk"
        self.blames("in disk: Read-only file system", script, prefix=UNSHARE)

    def test_a_tmpdir_that_fills_at_any_point(self) -> None:
        for spare_kb in 0, 4, 8, 16, 32:
            script = f"{self.mount('size=64k')} && head -c {64 - spare_kb}k /dev/zero >disk/full"
            with self.subTest(spare_kb):
                cause = "cannot write temporary files in disk: "
                self.blames(cause, f"{script} && export TMPDIR=disk", prefix=UNSHARE)

    def test_hiprtc_is_not_left_to_end_the_process(self) -> None:
        self.configure("type = bf16; tile = 32x32x32; fallback = no", "gfx90a")
        flag = "--compiler=libamdhip64.so.5"
        if "there is no library" in self.attempt("build", flag).stdout:
            self.skipTest("there is no libamdhip64.so.5")
        script = f"{self.mount('size=16k')} && export TMPDIR=disk"
        self.blames("there is too little space left", script, flag, prefix=UNSHARE)

    def test_a_cache_that_cannot_be_written_only_costs_time(self) -> None:
        for options, cause in ("ro", "Read-only file system"), ("size=4k", "No space left"):
            script = f"{self.mount(options)} && export XDG_CACHE_HOME=$PWD/disk"
            status, said = self.after(script, "build", "t.ini", prefix=UNSHARE)
            self.assertEqual(status, 0, said)
            self.assertRegex(said, f"note: .*cache.*{cause}")
            status, said = self.after(script, "verify", "t.ini", "--shape=8x8x8", prefix=UNSHARE)
            self.assertEqual(status, 0, said)

    def test_a_compiler_that_is_killed(self) -> None:
        for when in "--version", "trial.hip", "gemm_":
            compiler = self.folder / "dying-clang"
            compiler.write_text(
                f'#!/bin/sh\ncase "$*" in *{when}*) kill -9 $$;; esac\nexec clang-22 "$@"\n'
            )
            compiler.chmod(0o700)
            with self.subTest(when):
                status, said = self.after("true", "build", "t.ini", f"--compiler={compiler}")
                self.assertEqual(status, 3, said)
                self.assertIn("the compiler was killed, as happens when memory runs out", said)
                self.assertNotRegex(said, "no compiler|install")

    def test_too_little_memory(self) -> None:
        status, said = self.after("ulimit -v 100000", "build", "t.ini")
        self.assertEqual(status, 3, said)
        self.assertIn("the compiler ran out of memory", said)


if __name__ == "__main__":
    unittest.main()
