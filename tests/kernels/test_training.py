"""Groups along K and the epilogue's totals, through `run` against NumPy and planted faults."""

import unittest
from pathlib import Path

import numpy as np
from fixture import Fixture

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
SMALL = "type = f16; c_type = f32; tile = 32x64x64; fallback = no"
TOTALS = ("column_sum", "row_sum", "amax")
GLU = "[op.glu]; gated = g, u; expr = g * u"


class Training(Fixture):
    def totals(self, names=TOTALS, **inputs):
        """C, and then each total."""
        c = self.product(**inputs, **{name: f"{name}_out.npy" for name in names})
        return c, *(np.load(self.folder / f"{name}_out.npy") for name in names)

    def plant(self, name, right, wrong):
        text = (TEMPLATES / name).read_text()
        self.assertIn(right, text)
        planted = self.folder / self.id() / name
        planted.parent.mkdir(parents=True, exist_ok=True)
        planted.write_text(text.replace(right, wrong))
        return f"--templates={self.id()}"

    def test_each_group_has_its_stretch_of_k(self):
        depths = np.array([67, 0, 1, 130, 0])
        a, b, old = self.small(35, 203), self.small(203, 70), self.small(5, 35, 70)
        a[:, 198:] = b[198:] = np.nan
        ends = np.cumsum(depths)
        expected = np.stack([a[:, i:j] @ b[i:j] for i, j in zip(ends - depths, ends, strict=True)])
        for keys, arch in (("layout = crr", "gfx950"), ("layout = rcc; split_k = 3", "gfx942")):
            self.configure(f"{SMALL}; grouped = k; epilogue = beta; {keys}", arch)
            self.same(self.product(a=a, b=b, depths=depths, beta=0.0), expected)
            self.same(self.product(a=a, b=b, depths=depths, c=old, beta=1.0), expected + old)
        self.assertIn("depths adds up to 396", self.refusal(a=a, b=b, depths=2 * depths, beta=0.0))
        self.assertIn("depths[0] is -67", self.refusal(a=a, b=b, depths=-depths, beta=0.0))

    def test_a_store_on_auto_is_not_blamed_for_a_tile(self) -> None:
        chain = "c_type = fp8; epilogue = column_sum | quantize_block"
        self.configure(f"type = bf16; {chain}; tile = 32x384x32; waves = 1x4")
        self.assertNotIn("needs store", self.ckgen("generate", status=2))

    def test_a_store_that_the_epilogue_rules_out_is_the_cause(self) -> None:
        self.configure("type = bf16; c_type = fp8; epilogue = quantize_block; store = direct")
        self.assertIn("needs store = cshuffle", self.ckgen("generate", status=2))

    def test_what_lies_in_runs_along_k_cannot_be_grouped(self):
        for keys, cause in (
            ("type = fp8; scale = block", "scales that change along K"),
            ("type = f16; preshuffle = yes", "a preshuffled B"),
            ("type = f16; sparse = b", "a sparse operand"),
            ("type = f16; grid = streamk", "streamk"),
            ("type = f16; pad_k = no", "pad_k = yes"),
        ):
            self.configure(f"{keys}; grouped = k")
            self.assertIn(cause, self.ckgen("explain", status=2))

    def test_totals_of_batches(self):
        a, b = self.small(2, 75, 40), self.small(2, 40, 133)
        for keys in ("layout = rcr", "layout = rrc; split_k = 2"):
            self.configure(f"{SMALL}; {keys}; epilogue = amax | relu | column_sum | row_sum")
            c, columns, rows, amax = self.totals(a=a, b=b)
            self.same(c, np.maximum(a @ b, 0))
            self.same(columns, c.sum(1))
            self.same(rows, c.sum(2))
            self.same(amax, np.abs(a @ b).max((1, 2)))

    def test_totals_of_nothing_are_zero_and_nan_is_passed_on(self):
        self.configure(f"{SMALL}; layout = rcr; epilogue = amax | relu | column_sum | row_sum")
        a, b = self.small(9, 8), self.small(8, 5)
        for m, n in ((0, 5), (9, 0)):
            _, columns, rows, amax = self.totals(a=a[:m], b=b[:, :n])
            self.same(columns, np.zeros(n))
            self.same(rows, np.zeros(m))
            self.same(amax, np.zeros(()))
        a[3, 0] = np.nan
        _, columns, rows, amax = self.totals(a=a, b=b)
        self.assertTrue(np.isnan(amax) and np.isnan(columns).all())
        self.same(np.isnan(rows), np.arange(9) == 3)

    def test_totals_of_groups_around_a_gate(self):
        counts, a, b = np.array([37, 0, 5]), self.small(20, 24), self.small(3, 24, 76)
        index = self.random.integers(-1, 20, 45)
        group = np.repeat(np.arange(3), counts)
        x = np.einsum("mk,mkn->mn", a[index[:42]], b[group]) * (index[:42, None] >= 0)
        chain = "column_sum | glu | row_sum | amax"
        for layout, y in (
            ("halves", x[:, :38] * x[:, 38:]),
            ("interleaved", x[:, ::2] * x[:, 1::2]),
        ):
            self.configure(
                f"{SMALL}; grouped = yes; gate_layout = {layout}; epilogue = {chain}; {GLU}"
            )
            _, columns, rows, amax = self.totals(a=a, b=b, rows=counts, a_index=index)
            self.same(columns, np.stack([x[group == g].sum(0) for g in range(3)]))
            self.same(rows, np.pad(y.sum(1), (0, 3)))
            self.same(amax, np.abs(y).max())

    def test_an_op_of_the_config_hides_a_built_in_one(self):
        self.configure(f"{SMALL}; epilogue = amax; [op.amax]; expr = max(x, 1)")
        a, b = self.small(3, 8), self.small(8, 5)
        self.same(self.product(a=a, b=b), np.maximum(a @ b, 1))

    def test_verify_catches_faults(self):
        totals, grid = "epilogue/totals.tpl", "scheduler/grid.tpl"
        for keys, name, right, wrong, where in (
            (
                "epilogue = bias | column_sum",
                totals,
                "counts ? (float)x",
                "counts | 1 ? (float)x",
                "column_sum[",
            ),
            (
                "epilogue = row_sum",
                totals,
                "inside && i < count",
                "inside && i + 1 < count",
                "row_sum[",
            ),
            ("epilogue = amax", totals, ") = 0;", ") = 1e9f;", "amax["),
            ("grouped = k", grid, "lane_id() < group &&", "lane_id() + 1 < group &&", "c["),
        ):
            self.configure(f"{SMALL}; {keys}")
            words = ("--plain", "--device=sim", "--shape=21x100x96", self.plant(name, right, wrong))
            self.assertIn(where, self.ckgen("verify", *words, status=1))


if __name__ == "__main__":
    unittest.main()
