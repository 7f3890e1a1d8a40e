"""Each form of call gives the right result on any view, or names the argument that is wrong."""

import inspect
import io
import random
import threading
import unittest

import ckgen
import torch
from harness import DEVICE, ON_GPU, assert_exact, error_of, i32, integers, library, normal
from torch.nn import functional


def any_view(values, draw):
    """The same values, or where it expands an axis some of them, in a drawn layout."""
    order = list(range(values.dim()))
    if draw.random() < 0.3:
        draw.shuffle(order)
    steps = [draw.choice((1, 1, 1, 2)) for _ in order]
    starts = [draw.choice((0, 0, 1, 3)) for _ in order]
    room = [starts[i] + values.shape[i] * steps[i] for i in order]
    whole = torch.full(room, 99, dtype=values.dtype, device=DEVICE)
    view = whole.permute([order.index(i) for i in range(values.dim())])
    view = view[tuple(slice(start, None, step) for start, step in zip(starts, steps, strict=True))]
    view.copy_(values)
    if draw.random() < 0.25 and view.numel():
        view = view.narrow(draw.randrange(view.dim()), 0, 1).expand(values.shape)
    return view._neg_view() if draw.random() < 0.1 and view.is_floating_point() else view


def int4_weights(*shape):
    values = torch.randint(-8, 8, shape, device=DEVICE)
    return values, ((values[..., 0::2] & 15) | (values[..., 1::2] & 15) << 4).to(torch.uint8)


class Base(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        self.lib = library()


class Results(Base):
    def test_a_second_call_takes_its_own_tensors(self):
        for function in (self.lib.linear, self.lib.deep):
            calls = [(integers(5, 256), integers(24, 256)) for _ in range(3)]
            results = [function(x, w) for x, w in calls]
            for result, (x, w) in zip(results, calls, strict=True):
                assert_exact(result, x.double() @ w.double().T)

    def test_any_view_is_right_or_refused(self):
        draw, refused = random.Random(2), 0
        for _ in range(120):
            m, n, k = (draw.choice((1, 2, 5, 8)) for _ in range(3))
            leading = draw.choice(((), (), (1,), (3,), (2, 2)))
            x = any_view(integers(*draw.choice((leading, leading, ())), m, k), draw)
            w = any_view(integers(*draw.choice((leading, ())), n, k), draw)
            try:
                results = [self.lib.linear(x, w) for _ in range(2)]
            except ValueError as error:
                self.assertIn("b is a transposed view", str(error))
                self.assertEqual(w.stride(-2), 1)
                refused += 1
                continue
            for result in results:
                assert_exact(result, x.double() @ w.double().mT)
        self.assertIn(refused, range(1, 30))

    def test_overlapping_rows_and_empty_extents(self):
        x, w = integers(40).unfold(0, 16, 4), integers(3, 16)
        assert_exact(self.lib.linear(x, w), x.double() @ w.double().T)
        for a, b in (((0, 8), (3, 8)), ((2, 8), (0, 8)), ((2, 0), (3, 0)), ((0, 2, 8), (0, 3, 8))):
            x, w = integers(*a), integers(*b)
            assert_exact(self.lib.linear(x, w), x.double() @ w.double().mT)

    def test_columns_scalars_and_the_old_c(self):
        draw = random.Random(3)
        for alpha, beta in ((2.0, 0.0), (2.0, -1.0), (0.0, 1.0), (3, 2), (0.5, 0.0)):
            a, b = integers(2, 16, 5, dtype=torch.float16), integers(16, 7, dtype=torch.float16)
            c = any_view(integers(2, 7, 5, dtype=torch.float16), draw)
            bias, before = any_view(integers(5, dtype=torch.float16), draw), c.clone()
            old = {"c": c, "beta": beta} if beta else {}
            result = self.lib.columns(a, b, bias, alpha, **old)
            assert_exact(result, alpha * (b.double().T @ a.double()) + beta * c + bias)
            assert_exact(c, before)

    def test_an_epilogue_with_two_outputs(self):
        x, w, bias = normal(2, 3, 16), normal(20, 16, scale=0.3), normal(20)
        mean, add = normal(2, 3), normal(2, 3, 10)
        for factor in (0.25, 0.75):
            c, saved = self.lib.fused(x, w, bias=bias, mean=mean, add=add, lambda_=factor)
            before = x.double() @ w.double().T + bias
            y = functional.silu(before[..., :10]) * before[..., 10:]
            high = (y.clamp(max=40) - mean.double().clamp(min=0.5)[..., None]).clamp(-9, 9) / 2
            self.assertLess(error_of(saved, before), 2**-8)
            self.assertLess(error_of(c, torch.where(y < 0, y * factor, high) + add), 2**-8)

    def test_groups_leave_other_rows_alone(self):
        x, w, bias, add = integers(4, 16), integers(3, 8, 16), integers(3, 8), integers(7, 8)
        factors = integers(6, dtype=torch.float32)
        rows, sources, places = i32(2, 0, 3), i32(3, 0, -1, 1, 3, 2), i32(6, 0, 1, 2, 4, 5)
        for old in (None, integers(7, 8)):
            wanted = torch.zeros_like(add) if old is None else old.clone()
            for r, group in ((0, 0), (1, 0), (3, 2), (4, 2)):
                row = x[sources[r]].double() @ w[group].double().T + bias[group]
                wanted[places[r]] = row * factors[r] + add[places[r]]
            result = self.lib.groups(
                x, w, rows, bias, factors, add, a_index=sources, c_index=places, c=old
            )
            assert_exact(result, wanted)

    def test_a_batch_by_pointers(self):
        w, bias = integers(8, 16), integers(3, 8)
        for x in (integers(3, 5, 16), integers(3, 5, 17)[..., 1:], integers(3, 5, 17)[..., :16]):
            wanted = x.double() @ w.double().T + bias[:, None]
            assert_exact(self.lib.pointers(x, w, bias), wanted)

    def test_packed_weights_with_scales_in_any_layout(self):
        draw = random.Random(4)
        x, (values, stored) = integers(3, 96), int4_weights(20, 96)
        saved = io.BytesIO()
        torch.save(self.lib.int4.pack_b(stored.cpu()).state_dict(), saved)
        saved.seek(0)
        for packed in (self.lib.int4.pack_b(stored), ckgen.Packed(**torch.load(saved)).to(DEVICE)):
            for _ in range(8):
                scale, zero = (any_view(integers(20, 3, most=2), draw) for _ in range(2))
                w = (values - zero.double().repeat_interleave(32, 1)) * scale.repeat_interleave(
                    32, 1
                )
                assert_exact(self.lib.int4(x, packed, scale, b_zero=zero), x.double() @ w.T)

    def test_sparse_weights(self):
        x, dense = integers(2, 3, 32), integers(2, 32, 24)
        w = dense * torch.tensor([1, 0, 0, 1], device=DEVICE).repeat(8)[:, None]
        assert_exact(self.lib.sparse(x, self.lib.sparse.pack_b(w)), x.double() @ w.double())
        with self.assertRaisesRegex(ValueError, "b is not 2:4 sparse: row"):
            self.lib.sparse.pack_b(dense)
        noisy = torch.where(w == 0, 0.5, w * 4)
        kept = (
            noisy.unflatten(1, (8, 4)).abs().sort(dim=2, descending=True, stable=True)[1][:, :, :2]
        )
        mask = torch.zeros(2, 8, 4, 24, device=DEVICE).scatter(2, kept, 1).flatten(1, 2)
        pruned = self.lib.sparse.pack_b(noisy, prune=True)
        assert_exact(self.lib.sparse(x, pruned), x.double() @ (noisy * mask).double())

    def test_fp8_is_quantised_to_the_device_s_form(self):
        x, w = normal(2, 3, 256), normal(130, 256)
        a, a_scale = self.lib.fp8.quantize_a(x)
        fnuz = self.lib.arch == "gfx942"
        self.assertEqual(a.dtype, torch.float8_e4m3fnuz if fnuz else torch.float8_e4m3fn)
        self.assertLess(error_of(a.float() * a_scale.repeat_interleave(128, -1), x), 2**-4)
        b, b_scale = w.to(a.dtype), normal(2, 2, dtype=torch.float32)
        c, c_scale = self.lib.fp8(a, b, a_scale, b_scale)
        wide = b.double() * b_scale.repeat_interleave(128, 0)[:130].repeat_interleave(128, 1)
        wanted = (a.double() * a_scale.repeat_interleave(128, -1)) @ wide.T
        result = c.float() * c_scale.repeat_interleave(128, -1)[..., :130]
        self.assertLess(error_of(result, wanted), 2**-4)
        other = torch.float8_e4m3fn if fnuz else torch.float8_e4m3fnuz
        with self.assertRaisesRegex(TypeError, "fp8: b is float8_e4m3.* a factor of two"):
            self.lib.fp8(a, w.to(other), a_scale, b_scale)

    def test_six_bit_rows_start_at_whole_elements(self):
        codes = torch.randint(0, 8, (5, 32), device=DEVICE)  # e2m3 counts eighths up to 1
        words = (codes.view(5, 8, 4) << torch.arange(0, 24, 6, device=DEVICE)).sum(-1)
        stored = torch.stack([words >> shift & 255 for shift in (0, 8, 16)], -1).flatten(1)
        x, scale = integers(3, 32), torch.full((5, 1), 130, dtype=torch.uint8, device=DEVICE)
        for padding in (0, 1, 3):
            w = functional.pad(stored.to(torch.uint8), (0, padding))[:, :24]
            assert_exact(self.lib.sixes(x, w, scale), x.double() @ codes.double().T)

    def test_a_layer_and_its_router(self):
        x, logits, add = normal(2, 4, 32), normal(2, 4, 3, dtype=torch.float32), normal(2, 4, 32)
        w1, w2, bias = normal(4, 48, 32, scale=0.2), normal(4, 32, 24, scale=0.2), normal(4, 32)
        ids, weights = self.lib.experts.route(logits, "softmax", renormalize=True)
        best, wanted_ids = logits.softmax(-1).topk(2)
        assert_exact(ids, wanted_ids)
        torch.testing.assert_close(weights, best / best.sum(-1, keepdim=True))
        gate, up = torch.einsum("bth,eih->btei", x.double(), w1.double()).chunk(2, -1)
        each = torch.einsum("btei,ehi->bteh", functional.silu(gate) * up, w2.double()) + bias
        routed = each.take_along_dim(wanted_ids[..., None], 2) * weights[..., None]
        result = self.lib.experts(x, ids, weights, w1, w2, bias, add=add)
        self.assertLess(error_of(result, routed.sum(2) + each[:, :, 3] + add), 2**-7)
        assert_exact(self.lib.experts(x, wanted_ids, weights, w1, w2, bias, add=add), result)

    def test_threads_do_not_share_a_call(self):
        w, wrong = integers(8, 256), []

        def work(x):
            for _ in range(10):
                if not torch.equal(self.lib.deep(x, w), (x.double() @ w.double().T).bfloat16()):
                    wrong.append(x)
            done.append(x)

        done = []
        threads = [threading.Thread(target=work, args=(integers(2, 256),)) for _ in range(3)]
        for action in ("start", "join"):
            for thread in threads:
                getattr(thread, action)()
        self.assertEqual((len(done), wrong), (3, []))

    def test_the_signature_is_the_call_s(self):
        self.assertEqual(
            str(inspect.signature(self.lib.columns)), "(a, b, bias_m, alpha, *, c=None, beta=0.0)"
        )


class Refusals(Base):
    def test_each_names_its_argument(self):
        lib, x, w = self.lib, integers(4, 32), integers(8, 32)
        half, stored, scale = x.half(), int4_weights(8, 32)[1], integers(8, 1)
        packed, bias = lib.int4.pack_b(stored), integers(32, dtype=torch.float16)
        newer = ckgen.Packed(packed.parts, packed.shape, ("packed", "i4", 2))
        short = ckgen.Packed((packed.parts[0][:8],), packed.shape, packed.kind)
        ids, weights = i32([0, 1]).expand(4, 2), torch.ones(4, 2, device=DEVICE)
        w1, w2, b2 = integers(4, 48, 32), integers(4, 32, 24), integers(4, 32)
        lib.linear(x, w), lib.int4(x, packed, scale)
        cases = {
            "linear: b is float16, but has to be bfloat16": lambda: lib.linear(x, w.half()),
            r"b has the shape \(8, 31\).*k is 32, from a": lambda: lib.linear(x, w[:, 1:]),
            "a has the shape .* an axis for each of m, k": lambda: lib.linear(x[0], w),
            "b has .* the leading axes of a are": lambda: lib.linear(x.view(2, 2, 32), w[None]),
            "b is on meta, but a is on": lambda: lib.linear(x, w.to("meta")),
            "b is a transposed view": lambda: lib.linear(x, integers(32, 32).T),
            "b is a list, but has to be a tensor": lambda: lib.linear(x, [1]),
            "a is a NoneType": lambda: lib.linear(None, w),
            "b is a ndarray": lambda: lib.linear(x, stored.cpu().numpy()),
            "b is a sparse or nested": lambda: lib.linear(x, w.to_sparse()),
            "a is a sparse or nested": lambda: lib.linear(x.to_sparse_csr(), w),
            "b is packed, but has to be a tensor": lambda: lib.linear(x, packed),
            "b is a plain Tensor, but has to be packed i4": lambda: lib.int4(x, stored, scale),
            "b is packed i4 of version 1, but has to be sparse": lambda: lib.sparse(x, packed),
            "b is packed i4 of version 2": lambda: lib.int4(x, newer, scale),
            r"b has the shape \(8, 16\).*n is 8": lambda: lib.int4(x, short, scale),
            "b has .* k is 64, from a": lambda: lib.int4(integers(4, 64), packed, scale),
            r"b_scale has the shape \(1, 8\)": lambda: lib.int4(x, packed, scale.T),
            "source is int8, .*uint8, which holds its i4": lambda: lib.int4.pack_b(stored.char()),
            "alpha is a Tensor, but has to be a number": lambda: lib.columns(half, half, bias, x),
            "beta is 1.0, so c is needed": lambda: lib.columns(half, half, bias, 1.0, beta=1.0),
            "c has .* the result has": lambda: lib.columns(
                half[None], half, bias, 1.0, c=integers(32, 32).half()
            ),
            r"bias has the shape \(4, 8\), but has to be \(8,\)": lambda: lib.pointers(
                x, w, x[:, :8]
            ),
            "missing 1 required positional argument: 'bias'": lambda: lib.pointers(x, w),
            "w1 has .* experts is 4, from the config": lambda: lib.experts(
                x, ids, weights, w1[:3], w2, b2
            ),
            "ids is int16, .* int32 or int64": lambda: lib.experts(
                x, ids.short(), weights, w1, w2, b2
            ),
            "scoring is 'max', but has to be 'softmax' or": lambda: lib.experts.route(x, "max"),
            "route: groups is 5; it must divide": lambda: lib.experts.route(x, "sigmoid", groups=5),
        }
        if ON_GPU:
            cases["a is on cpu; to run on the CPU"] = lambda: lib.linear(x.cpu(), w.cpu())
        for message, call in cases.items():
            with self.subTest(message), self.assertRaisesRegex((TypeError, ValueError), message):
                call()
        with self.assertRaisesRegex(AttributeError, "calls has no lineal on .*; it has linear, "):
            lib.lineal(x, w)


if __name__ == "__main__":
    unittest.main()
