"""Backward passes that run on the products of configs/training.ini, beside PyTorch's autograd.

Each model is y = silu(x w0^T + bias) w^T. Given dy, the products find the gradients of w, of the
activation's input z, and of the bias.
"""

import re
import unittest

import ckgen
import torch
from harness import DEVICE, HERE, KEYS, SCRATCH, SIMULATE, error_of, i32, normal
from torch.nn import functional

INPUTS, HIDDEN, OUTPUTS = 24, 136, 72


def slopes_of_silu(z):
    gate = z.float().sigmoid()
    return (gate * (1 + z.float() * (1 - gate))).to(z.dtype)


def autograd(x, w0, bias, w, dy):
    """Gives the gradients of z, of the bias and of w, in f64."""
    x, w0, bias, w = (tensor.double().requires_grad_() for tensor in (x, w0, bias, w))
    z = functional.linear(x, w0, bias)
    return torch.autograd.grad(functional.linear(functional.silu(z), w), (z, bias, w), dy.double())


class Backward(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        text = (HERE.parents[1] / "configs" / "training.ini").read_text()
        path = SCRATCH / "training.ini"
        path.write_text(re.sub(r"max_kernels = \d+", f"max_kernels = {KEYS['max_kernels']}", text))
        cls.lib = ckgen.load(path, simulate=SIMULATE)

    def setUp(self):
        torch.manual_seed(1)

    def assert_close(self, found, wanted):
        """z, its slopes and dz are each rounded to 8 bits."""
        for i, pair in enumerate(zip(found, wanted, strict=True)):
            self.assertLess(error_of(*pair), 2**-7, i)

    def test_a_linear_layer(self):
        x, dy = normal(150, INPUTS), normal(150, OUTPUTS)
        w0, bias, w = normal(HIDDEN, INPUTS, scale=0.2), normal(HIDDEN), normal(OUTPUTS, HIDDEN)
        z = functional.linear(x, w0, bias)
        before = normal(OUTPUTS, HIDDEN, dtype=torch.float32)

        dz, dbias, amax = self.lib.input_gradient(dy, w, mul=slopes_of_silu(z))
        dw = self.lib.weight_gradient(dy, functional.silu(z), beta=1.0, c=before)

        wanted = autograd(x, w0, bias, w, dy)
        self.assert_close((dz, dbias, dw - before, amax), (*wanted, wanted[0].abs().amax()))

    def test_a_layer_of_experts(self):
        counts = [70, 0, 1, 133, 0]
        experts, rows = len(counts), sum(counts)
        x, dy = normal(rows, INPUTS), normal(rows, OUTPUTS)
        w0, bias = normal(experts, HIDDEN, INPUTS, scale=0.2), normal(experts, HIDDEN)
        w = normal(experts, OUTPUTS, HIDDEN)
        z = torch.cat(list(map(functional.linear, x.split(counts), w0, bias)))
        unused = torch.full((experts, OUTPUTS, HIDDEN), torch.nan, device=DEVICE)

        dz, dbias = self.lib.expert_input_gradient(dy, w, rows=i32(*counts), mul=slopes_of_silu(z))
        dw = self.lib.expert_weight_gradient(
            dy, functional.silu(z), depths=i32(*counts), beta=0.0, c=unused
        )

        each = list(map(autograd, x.split(counts), w0, bias, w, dy.split(counts)))
        of_z, of_bias, of_w = zip(*each, strict=True)
        self.assert_close(
            (dz, dbias, dw), (torch.cat(of_z), torch.stack(of_bias), torch.stack(of_w))
        )


if __name__ == "__main__":
    unittest.main()
