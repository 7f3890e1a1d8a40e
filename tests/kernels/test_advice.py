#!/usr/bin/env python3
"""Follows every hint that random configs are given, as a user would, and generates.

ADVICE_DRAWS and ADVICE_SEED in the environment make a longer or another run.
"""

import os
import random
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from draws import ALL_TYPES, ARCHS, FEATURES, OWN_OP, Drawer, Keys

CKGEN = os.environ.get("CKGEN", str(Path(__file__).resolve().parents[2] / "build" / "ckgen"))
DRAWS = int(os.environ.get("ADVICE_DRAWS", "40"))
SEED = os.environ.get("ADVICE_SEED", "1")

KERNEL_KEYS = re.compile(
    r"\b(tile|waves|mma|pad_[mnk]|vector_[abc]|scheduler|stages|transpose_c|store|grid|split_k"
    r"|reduction|raster|cluster|fallback|kernel keys?)\b"
)
HINT = re.compile(
    r"note: (?:\[gemm\.x\] generates if it|the config generates if \[library\]) has (.*)"
)
OTHER_NOTE = re.compile(r"note: (none of the \d+ combinations|`ckgen list types` shows)")
UNTRIED = re.compile(r"\bworks?\b|; (set|use|try|leave|give) |; .* do(es)?$")
SCALES = ("none", "tensor", "channel", "block", "group", "mx")
ODD_SHAPES = (
    "1..16 x 4096 x 7168",
    "1x1x1",
    "4096x4096x4096",
    "4095x4097x4099",
    "2x6x10, 1099511627776x1099511627776x1099511627776",
)


@dataclass(frozen=True)
class Config:
    """One section, some of whose keys stand in [defaults]."""

    archs: str
    defaults: Keys
    own: Keys

    def text(self) -> str:
        defaults, own = (
            "".join(f"{key} = {value}\n" for key, value in keys.items())
            for keys in (self.defaults, self.own)
        )
        head = f"[library]\nname = t\narch = {self.archs}\n"
        return f"{head}{OWN_OP}[defaults]\n{defaults}[gemm.x]\n{own}"

    def having(self, hint: str) -> "Config":
        lines = dict(line.split(" = ") for line in hint.split(" and "))
        return replace(self, archs=lines.pop("arch", self.archs), own=self.own | lines)


def draw_config(number: int, *, auto: bool) -> Config:
    """A draw for one arch, moved to others and spoilt, so that most are refused."""
    dice = random.Random(f"advice {SEED} {number}")
    arch = dice.choice(ARCHS)
    draw = Drawer(f"{SEED} {number}", arch, set(FEATURES), {}).make()
    keys = draw.problem if auto else draw.problem | draw.kernel
    keys.pop("shapes", None)
    if keys["a_type"] == keys["b_type"] and dice.random() < 0.6:
        keys["type"] = keys.pop("a_type")
        del keys["b_type"]
    spoilers: dict[str, tuple[str, ...]] = {
        "compute_type": ALL_TYPES,
        "c_type": ALL_TYPES,
        "b_type": ALL_TYPES,
        "a_scale": SCALES,
        "b_scale": SCALES,
        "sparse": ("a", "b"),
        "layout": ("crr", "rrc", "ccc", "rcr, crr"),
        "grouped": ("yes", "no, yes"),
        "batch_invariant": ("yes",),
        "preshuffle": ("yes",),
        "group_size": ("64",),
    }
    for key in dice.sample(sorted(spoilers), dice.choice((0, 1, 1, 2))):
        keys[key] = dice.choice(spoilers[key])
    if "tile" in keys and dice.random() < 0.2:
        keys["tile"] += dice.choice((", 512x512x64", ", 128x128x24"))
    archs = dice.sample(ARCHS, dice.choice((1, 1, 2, 3)))
    inherited = {key for key in keys if dice.random() < 0.2}
    return Config(
        ", ".join(archs),
        {key: value for key, value in keys.items() if key in inherited},
        {key: value for key, value in keys.items() if key not in inherited},
    )


class Advice(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def generate(self, config: Config, *flags: str) -> list[str]:
        """The errors and notes of a refusal; none if it generates."""
        (self.folder / "t.ini").write_text(config.text())
        done = subprocess.run(
            [CKGEN, "t.ini", *flags], capture_output=True, text=True, cwd=self.folder, check=False
        )
        said = re.findall(r"^t\.ini:\d+:\d+: (.*)", done.stderr, re.MULTILINE)
        refused = any(line.startswith("error") for line in said)
        self.assertEqual(done.returncode, 2 if refused else 0, config.text() + done.stderr)
        return said if refused else []

    def follow_hints(self, config: Config, said: list[str]) -> list[str]:
        hints = [found[1] for line in said if (found := HINT.match(line))]
        for hint in hints:
            self.assertEqual(self.generate(config.having(hint)), [], f"{config.text()}{hint}")
        return hints

    def try_draws(self, *, auto: bool) -> None:
        counts: Counter[str] = Counter()
        for number in range(DRAWS):
            config = draw_config(number, auto=auto)
            with self.subTest(config.text()):
                said = self.generate(config)
                for line in said:
                    if line.startswith("error"):
                        self.assertNotRegex(line, UNTRIED)
                    elif not HINT.match(line) and "each name their operand" not in line:
                        self.assertRegex(line, OTHER_NOTE)
                    if auto:
                        self.assertNotRegex(line, KERNEL_KEYS)
                hints = self.follow_hints(config, said)
                counts.update(refused=bool(said), helped=bool(hints), hints=len(hints))
                pair = random.Random(number).sample(ODD_SHAPES, 2)
                one, other = (bool(self.generate(config.having(f"shapes = {s}"))) for s in pair)
                self.assertEqual(one, other, pair)
                self.assertTrue(said or not one, pair)
        print(f"of {DRAWS} draws: {dict(counts)}")
        self.assertGreater(counts["refused"], DRAWS / 4)
        self.assertGreater(counts["helped"], 0.9 * counts["refused"])

    def test_with_kernel_keys(self) -> None:
        self.try_draws(auto=False)

    def test_on_auto(self) -> None:
        self.try_draws(auto=True)

    def test_problems_that_only_some_kernels_fit(self) -> None:
        for lines in (
            "scale = block and grouped = yes and batch_invariant = yes"
            " and shapes = 1..16 x 4096 x 7168",
            "scale = channel and layout = crr and epilogue = swiglu",
        ):
            self.assertEqual(self.generate(Config("sm_90a", {}, {"type": "fp8"}).having(lines)), [])

    def test_a_hint_mends_each_refusal_on_its_way(self) -> None:
        config = Config("gfx90a", {}, {"type": "f16", "layout": "rcc", "epilogue": "quantize_mx"})
        self.assertEqual(
            self.follow_hints(config, self.generate(config)), ["c_type = fp8 and layout = rcr"]
        )

    def test_a_problem_that_only_the_kernels_refuse(self) -> None:
        config = Config("sm_80", {}, {"a_type": "f16", "b_type": "i4", "sparse": "a"})
        said = self.generate(config)
        self.assertIn("a sparse operand cannot meet one that is widened", said[0])
        self.assertIn("sparse = none", self.follow_hints(config, said))

    def test_a_problem_that_only_the_fallback_fits(self) -> None:
        lines = (
            "a_scale = channel and b_scale = block and c_type = f32 and layout = ccc"
            " and grouped = yes and batch_invariant = yes"
            " and epilogue = own(1) | bias | own(2) | swiglu | own(3) | beta"
        )
        self.assertEqual(self.generate(Config("sm_90a", {}, {"type": "bf8"}).having(lines)), [])

    def test_an_epilogue_that_leaves_no_kernel_enough_registers(self) -> None:
        keys = {"type": "f64", "epilogue": "own(1) | bias | own(2) | swiglu | own(3) | beta"}
        self.assertEqual(self.generate(Config("sm_80", {}, keys)), [])

    def test_a_hint_suits_the_archs_that_a_flag_leaves_out(self) -> None:
        config = Config("gfx942, gfx950", {}, {"type": "bf16", "tile": "256x256x256"})
        self.assertTrue(self.follow_hints(config, self.generate(config, "--arch=gfx950")))

    def test_a_sample_of_the_list_of_types(self) -> None:
        listed = subprocess.check_output([CKGEN, "list", "types"], text=True)
        rows = re.findall(r"^(\w+) +(.{30})((?:.{8}){8})$", listed.split("\n\n")[1], re.MULTILINE)
        archs = rows[0][2].split()
        cells = [
            (kind, variant, arch, row[8 * i : 8 * i + 8].strip())
            for kind, variants, row in rows[1:]
            for variant in variants.strip().split(", ")
            for i, arch in enumerate(archs)
        ]
        self.assertIn(("f16", "sparse a", "gfx90a", "-"), cells)
        self.assertIn(("fp4", "any scales or none", "sm_80", "yes"), cells)
        for kind, variant, arch, cell in random.Random(SEED).sample(cells, DRAWS // 2):
            keys = {"type": kind, "shapes": "64x64x64"}
            if variant.startswith("sparse"):
                keys["sparse"] = variant[-1]
            else:
                keys["b_scale"] = random.Random(kind + arch).choice(("none", "block", "mx"))
            config = Config(arch, {}, keys)
            self.assertEqual(not self.generate(config), cell == "yes", config.text())
            if cell.startswith("as "):
                self.assertEqual(self.generate(config.having(f"compute_type = {cell[3:]}")), [])


if __name__ == "__main__":
    unittest.main()
