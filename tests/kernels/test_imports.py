"""Imported configs compute what their sources mean, by NumPy."""

import json
import subprocess
import unittest

import numpy as np
from fixture import CKGEN, Fixture

SMALL = "\ntile = 32x32x64\ngrid = tiled\nfallback = no\n"


def gelu_tanh(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


class Imports(Fixture):
    def take(self, text, section, *flags):
        """Imports the text, and gives that section one small kernel."""
        (self.folder / "source").write_text(text)
        command = [CKGEN, "import", "source", *flags]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True)
        header = f"[gemm.{section}"
        before, _, rest = done.stdout.partition(header)
        end, _, after = rest.partition("\n")
        (self.folder / "t.ini").write_text(before + header + end + SMALL + after)

    def test_a_hipblaslt_command(self):
        m, n, k = 24, 8, 16
        self.take(
            f"hipblaslt-bench -m {m} -n {n} -k {k} --transA T --a_type f16_r --b_type f16_r "
            "-r f32_r --alpha 0.25 --beta 2 --scaleA 2 --scaleB 1 --bias_vector --scaleD "
            "--activation_type gelu",
            "",
        )
        a, b, c = self.small(k, m), self.small(k, n), self.small(m, n)
        scale_a, bias = self.small(m) + 4, self.small(m)
        d = 3 * gelu_tanh(0.25 * scale_a[:, None] * 0.5 * (a.T @ b) + 2 * c + bias[:, None])
        got = self.product(a=b.T, b=a, a_scale=0.5, b_scale=scale_a, alpha=0.25, addend=c.T,
                           weight=2.0, bias=bias, output_scale=3.0)  # fmt: skip
        np.testing.assert_allclose(got, d.T, rtol=2e-5, atol=3e-5)

    def test_gemma_s_gate_under_nvfp4(self):
        model = {
            "model_type": "gemma3_text",
            "num_hidden_layers": 1,
            "quantization_config": {"quant_algo": "W4A16_NVFP4"},
        }
        self.take(json.dumps(model), "mlp_up", "--type=f16", "--tokens=8")
        x, w = self.small(8, 32), self.small(32, 16)
        scales, factor = 2.0 ** self.small(2, 16, most=1), np.repeat([0.125, 0.25], 8)
        gate, up = np.hsplit(x @ (w * scales.repeat(16, 0) * factor), 2)
        words = self.words_for({"a": x, "b": w, "b_scale": scales, "factor": factor})
        self.ckgen("run", "--op=mlp_up", *words)
        got = np.load(self.folder / "out.npy")
        np.testing.assert_allclose(got, gelu_tanh(gate) * up, rtol=2**-10, atol=3e-4)


if __name__ == "__main__":
    unittest.main()
