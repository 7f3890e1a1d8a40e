"""The calls as ops of PyTorch: opcheck, compiling, gradients, streams and graphs."""

import unittest

import torch
from harness import DEVICE, ON_GPU, assert_exact, error_of, i32, integers, library, normal
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional


def leaves(*tensors):
    return [tensor.requires_grad_() for tensor in tensors]


def layer_inputs():
    x, weights = normal(5, 32), normal(5, 2, dtype=torch.float32)
    w1, w2, bias = normal(4, 48, 32, scale=0.2), normal(4, 32, 24, scale=0.2), normal(4, 32)
    return x, i32([0, 1], [2, 2], [-1, 0], [1, 3], [2, 0]), weights, w1, w2, bias


class Base(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        self.lib = library()


class Ops(Base):
    def recorded(self, function, *arguments, **named):
        """Gives the op that a call reaches, and its flat arguments."""
        seen = []

        class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
            def __torch_dispatch__(self, op, types, args=(), kwargs=None):
                seen.append((op, args))
                return op(*args)

        with Recorder():
            function(*arguments, **named)
        (call,) = seen
        self.assertIs(call[0], function.op)
        return call

    def test_opcheck(self):
        lib, x, half = self.lib, normal(3, 32), torch.float16
        packed = lib.int4.pack_b(torch.randint(256, (8, 16), device=DEVICE).byte())
        x_, ids, weights, *rest = layer_inputs()
        calls = [
            (lib.linear, *leaves(normal(2, 3, 32), normal(8, 32))),
            (
                lib.fused,
                *leaves(normal(3, 32), normal(8, 32), normal(8), normal(3), normal(3, 4)),
                0.5,
            ),
            (lib.columns, *leaves(*(normal(*s, dtype=half) for s in ((8, 3), (8, 5), (3,)))), 2.0),
            (
                lib.groups,
                x,
                *leaves(normal(2, 8, 32)),
                i32(1, 2),
                normal(8),
                x[:, 0].float(),
                x[:, :8],
            ),
            (lib.depths, *leaves(normal(4, 8), normal(4, 16)), i32(3, 1)),
            (lib.int4, x, packed, normal(8, 1)),
            (lib.experts, *leaves(x_), ids, weights, *rest),
            (lib.experts.route, normal(4, 3), "sigmoid"),
        ]
        for function, *arguments in calls:
            with self.subTest(function.__qualname__):
                torch.library.opcheck(*self.recorded(function, *arguments))
        # PyTorch's check of the schema cannot compare tensors of fp8.
        others = ("test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic")
        torch.library.opcheck(*self.recorded(lib.fp8.quantize_a, x), test_utils=others)

    def test_a_whole_graph_compiles_for_any_count_of_rows(self):
        lib, (_, _, _, w1, w2, bias) = self.lib, layer_inputs()
        w, router, scale = normal(32, 32, scale=0.2), normal(3, 32), normal(8, 1)
        packed = lib.int4.pack_b(torch.randint(256, (8, 16), device=DEVICE).byte())

        def model(x):
            x = lib.linear(x, w)
            ids, weights = lib.experts.route(lib.linear(x, router), "softmax", renormalize=True)
            return lib.int4(
                lib.experts(x, ids, weights, w1, w2, bias, add=x), packed, b_scale=scale
            )

        compiled = torch.compile(model, fullgraph=True, dynamic=True)
        compiled(normal(5, 32))
        with torch.compiler.set_stance("fail_on_recompile"):
            for rows in (5, 7):
                x = normal(rows, 32)
                assert_exact(compiled(x), model(x))

    def test_a_trace_sees_the_op_after_eager_calls(self):
        x, w = integers(3, 16), integers(8, 16)
        self.lib.linear(x, w)
        traced = make_fx(lambda a: self.lib.linear(a, w))(x)
        assert_exact(traced(2 * x), 2 * x.double() @ w.double().T)
        self.assertEqual(self.lib.linear(x.to("meta"), w.to("meta")).shape, (3, 8))


class Gradients(Base):
    def compare(self, ours, theirs, *inputs):
        """`theirs` gets the inputs in f64. Each side rounds a few times to 8 bits."""
        wide = [tensor.detach().double().requires_grad_() for tensor in inputs]
        results, wanted = ours(*leaves(*inputs)), theirs(*wide)
        results, wanted = ((each,) if torch.is_tensor(each) else each for each in (results, wanted))
        grads = [normal(*result.shape, dtype=result.dtype) for result in results]
        found = torch.autograd.grad(results, inputs, grads)
        right = torch.autograd.grad(wanted, wide, [grad.double() for grad in grads])
        for i, pair in enumerate(zip((*results, *found), (*wanted, *right), strict=True)):
            self.assertLess(error_of(*pair), 2**-6, i)

    def test_plain_products(self):
        for x, w in (((2, 3, 16), (8, 16)), ((3, 16), (2, 8, 16)), ((2, 3, 16), (2, 8, 16))):
            self.compare(self.lib.linear, lambda a, b: a @ b.mT, normal(*x), normal(*w))

    def test_a_compiled_backward_pass(self):
        ours = torch.compile(
            lambda a, b: self.lib.linear(a, b), fullgraph=True, backend="aot_eager"
        )
        self.compare(ours, lambda a, b: a @ b.T, normal(3, 16), normal(8, 16))

    def test_columns_and_the_old_c(self):
        self.compare(
            lambda a, b, bias, c: self.lib.columns(a, b, bias, 0.5, c=c, beta=-2.0),
            lambda a, b, bias, c: 0.5 * b.T @ a - 2 * c + bias,
            *(
                normal(*shape, dtype=torch.float16)
                for shape in ((2, 8, 5), (8, 5), (5,), (2, 5, 5))
            ),
        )

    def test_an_epilogue_of_one_s_own(self):
        def theirs(x, w, bias, mean, add):
            saved = x @ w.T + bias
            y = functional.silu(saved[:, :10]) * saved[:, 10:]
            high = (y.clamp(max=40) - mean.clamp(min=0.5)[:, None]).clamp(-9, 9) / 2
            return torch.where(y < 0, y * 0.25, high) + add, saved

        # With integers, both sides fall on the same side of each comparison.
        inputs = integers(6, 8, most=1), integers(20, 8, most=1), integers(20) + 0.5, normal(6) + 1
        self.compare(lambda *given: self.lib.fused(*given, 0.25), theirs, *inputs, normal(6, 10))

    def test_groups_with_indices(self):
        rows, sources, places = i32(2, 0, 3), i32(3, 0, -1, 1, 3, 2), i32(6, 0, 1, 2, 4, 5)

        def ours(x, w, bias, factors, add, c):
            return self.lib.groups(
                x, w, rows, bias, factors, add, a_index=sources, c_index=places, c=c
            )

        def theirs(x, w, bias, factors, add, c):
            c = c.clone()
            for r, group in ((0, 0), (1, 0), (3, 2), (4, 2)):
                c[places[r]] = (w[group] @ x[sources[r]] + bias[group]) * factors[r] + add[
                    places[r]
                ]
            return c

        factors = normal(6, dtype=torch.float32)
        inputs = normal(4, 16), normal(3, 8, 16), normal(3, 8), factors, normal(7, 8), normal(7, 8)
        self.compare(ours, theirs, *inputs)

    def test_groups_along_k(self):
        def theirs(a, b):
            c = torch.stack(
                [a[start:end].T @ b[start:end] for start, end in ((0, 3), (3, 3), (3, 8))]
            )
            return c, c.sum(2), c.abs().amax((1, 2))

        self.compare(
            lambda a, b: self.lib.depths(a, b, i32(3, 0, 5)), theirs, normal(9, 8), normal(9, 16)
        )

    def test_totals_of_groups(self):
        def theirs(x, w):
            parts = [
                x[start:end] @ w[i].T for i, (start, end) in enumerate(((0, 2), (2, 2), (2, 5)))
            ]
            c = functional.pad(torch.cat(parts).relu(), (0, 0, 0, 1))
            return c, torch.stack([part.sum(0) for part in parts]), c.sum(1), c.amax()

        self.compare(
            lambda x, w: self.lib.totals(x, w, i32(2, 0, 3)),
            theirs,
            normal(6, 16),
            normal(3, 8, 16),
        )

    def test_a_layer(self):
        x, ids, weights, w1, w2, bias = layer_inputs()
        places = i32(2, 0, -1, 1)

        def ours(x, weights, w1, w2, bias, shared):
            return self.lib.experts(
                x, ids, weights, w1, w2, bias, shared_weights=shared, expert_map=places, add=x
            )

        def theirs(x, weights, w1, w2, bias, shared):
            gate, up = torch.einsum("th,eih->tei", x, w1).chunk(2, -1)
            each = torch.einsum("tei,ehi->teh", functional.silu(gate) * up, w2) + bias
            here = torch.where(ids < 0, -1, places[ids]).long()
            routed = each.take_along_dim(here.clamp(min=0)[..., None], 1)
            return (routed * (weights * (here >= 0))[..., None]).sum(1) + each[:, 3] * shared + x

        self.compare(ours, theirs, x, weights, w1, w2, bias, normal(5, 1, dtype=torch.float32))

    def test_what_has_none_says_so(self):
        (x,) = leaves(normal(3, 32))
        packed = self.lib.int4.pack_b(torch.zeros(8, 16, dtype=torch.uint8, device=DEVICE))
        with self.assertRaisesRegex(NotImplementedError, "int4 has no gradient"):
            self.lib.int4(x, packed, normal(8, 1)).sum().backward()
        (grad,) = torch.autograd.grad(self.lib.linear(x, x).sum(), x, create_graph=True)
        with self.assertRaisesRegex(NotImplementedError, "linear has no second derivative"):
            grad.sum().backward()
        with self.assertRaisesRegex(NotImplementedError, "no forward-mode derivative"):
            torch.func.jvp(lambda a: self.lib.linear(a, a), (x.detach(),), (x.detach(),))


if ON_GPU:

    class OnGpu(Base):
        def calls(self):
            """Gives an input, and a function of it whose calls need workspaces and pointers."""
            lib, (x, ids, weights, w1, w2, bias) = self.lib, layer_inputs()
            up, down = normal(512, 32, scale=0.2), normal(32, 512, scale=0.05)

            def function():
                y = lib.deep(lib.linear(lib.experts(x, ids, weights, w1, w2, bias), up), down)
                return lib.pointers(y.expand(4, 5, 32), w2.mT.contiguous(), bias[:, :24])

            return x, function

        def test_another_stream(self):
            x, function = self.calls()
            fresh, stream = normal(5, 32), torch.cuda.Stream()
            function()
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                torch.cuda._sleep(100_000_000)  # A launch on any other stream would overtake this.
                x.copy_(fresh)
                result = function()
            stream.synchronize()
            assert_exact(result, function())

        def test_a_graph_is_replayed_on_new_data(self):
            for warm in (False, True):
                x, function = self.calls()
                if warm:
                    function()
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    result = function()
                for _ in range(2):
                    x.copy_(normal(5, 32))
                    wanted = function()
                    graph.replay()
                    assert_exact(result, wanted)

        def test_compiled_graphs(self):
            w = integers(8, 512)
            compiled = torch.compile(
                lambda x: self.lib.deep(x, w), fullgraph=True, mode="reduce-overhead"
            )
            for _ in range(4):
                x = integers(5, 512)
                assert_exact(compiled(x), x.double() @ w.double().T)

        def test_the_workspace_goes_back_to_the_allocator(self):
            x, w = integers(5, 512), integers(8, 512)
            before = torch.cuda.memory_stats()
            self.lib.deep(x, w)
            after = torch.cuda.memory_stats()
            for name, change in (("allocated", 2), ("current", 0)):
                key = f"allocation.all.{name}"
                self.assertEqual(after[key] - before[key], change)


if __name__ == "__main__":
    unittest.main()
