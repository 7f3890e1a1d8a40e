"""example.py LIBRARY: calls the generated library on PyTorch's tensors and current stream."""

import sys

import torch
from layers import Layers, LinearArgs, leading_dimension


def with_ld(matrix: torch.Tensor) -> tuple[torch.Tensor, int]:
    """The matrix and its ld; or a dense copy, if no ld describes the view."""
    matrix = matrix.resolve_neg()
    ld = leading_dimension(matrix.shape, matrix.stride())
    return (matrix.contiguous(), 0) if ld is None else (matrix, ld)


def linear(layers: Layers, x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """torch.nn.functional.linear(x, weight), for any views of bf16 matrices. It has no gradient."""
    device = torch.device("cuda", layers.device)
    for matrix in (x, weight):
        found = (matrix.dtype, matrix.layout, matrix.dim(), matrix.device)
        if found != (torch.bfloat16, torch.strided, 2, device):
            raise ValueError(f"expected a strided bf16 matrix on {device}, not {found}")
    if x.shape[1] != weight.shape[1]:
        raise ValueError(f"x has {x.shape[1]} columns, and weight has {weight.shape[1]}")
    (m, k), n = x.shape, weight.shape[0]
    y = x.new_empty((m, n))
    args = LinearArgs(m=m, n=n, k=k, c=y.data_ptr())
    (x, args.lda), (weight, args.ldb) = with_ld(x), with_ld(weight)
    args.a, args.b = x.data_ptr(), weight.data_ptr()
    # PyTorch reuses freed memory only later on the same stream, so this and any copy may go
    # out of scope.
    workspace = x.new_empty(layers.linear_workspace(args), dtype=torch.uint8)
    args.workspace, args.workspace_bytes = workspace.data_ptr(), workspace.numel()
    layers.linear(args, torch.cuda.current_stream(device).cuda_stream)
    return y


def small_integers(rows: int, columns: int) -> torch.Tensor:
    """Their sums are exact in f32, so there is one right answer."""
    return torch.randint(-3, 4, (rows, columns), device="cuda").bfloat16()


def check(what: str, y: torch.Tensor, x: torch.Tensor, weight: torch.Tensor) -> None:
    if not torch.equal(y, (x.double() @ weight.double().T).bfloat16()):
        sys.exit(f"WRONG: {what}")
    print(f"right: {what}")


def main() -> None:
    torch.manual_seed(1)
    weight = small_integers(4096, 4096)
    layers = Layers(sys.argv[1], torch.cuda.current_device())
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for rows in (1, 77, 4096):
        x = small_integers(rows, 4096)
        check(f"{rows} rows", linear(layers, x, weight), x, weight)
    x = small_integers(33, 5001)[:, 3:4099]
    views = {
        "a misaligned view": x,
        "an expanded row": x[:1].expand(5, 4096),
        "an expanded column": x[:, :1].expand(33, 4096),
        "a transposed view": small_integers(4096, 9).T,
        "a transposed column": small_integers(4096, 1).T,
        "overlapping rows": small_integers(1, 4200)[0].unfold(0, 4096, 8),
    }
    for what, x in views.items():
        check(what, linear(layers, x, weight), x, weight)

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        x = small_integers(512, 4096)
        check("another stream", linear(layers, x, weight), x, weight)

    # Only work on the current stream is captured, so a replay proves which stream was used.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = linear(layers, x, weight)
    x.copy_(small_integers(512, 4096))
    graph.replay()
    check("a replayed graph, on new data", y, x, weight)

    del graph
    torch.cuda.synchronize()
    layers.close()


if __name__ == "__main__":
    main()
