"""example.py LIBRARY: calls the generated library on PyTorch's tensors and current stream."""

import sys

import torch

from layers import Layers, LinearArgs


def linear(layers: Layers, x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """torch.nn.functional.linear(x, weight), for bf16 matrices whose rows are contiguous."""
    for matrix in (x, weight):
        if matrix.dtype != torch.bfloat16 or not matrix.is_cuda or matrix.stride(1) != 1:
            raise ValueError("expected a bf16 matrix on the GPU, with contiguous rows")
    if x.shape[1] != weight.shape[1]:
        raise ValueError(f"x has {x.shape[1]} columns, and weight has {weight.shape[1]}")
    (m, k), n = x.shape, weight.shape[0]
    y = x.new_empty((m, n))
    args = LinearArgs(m=m, n=n, k=k, c=y.data_ptr())
    args.a, args.lda = x.data_ptr(), x.stride(0)
    args.b, args.ldb = weight.data_ptr(), weight.stride(0)
    # PyTorch reuses freed memory only later on the same stream, so this may go out of scope.
    workspace = x.new_empty(layers.linear_workspace(args), dtype=torch.uint8)
    args.workspace, args.workspace_bytes = workspace.data_ptr(), workspace.numel()
    layers.linear(args, torch.cuda.current_stream().cuda_stream)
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
    check("a misaligned view", linear(layers, x, weight), x, weight)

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
