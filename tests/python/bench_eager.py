#!/usr/bin/env python3
"""Times what an eager call costs the host, beside torch.nn.functional.linear.

The target is a ratio of at most 1.5 on a GPU. With --mock there is none: the tensors are the
CPU's, the driver only records, and what is left is the cost of the binding and of ckrt.
"""

import argparse
import contextlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import ckgen
import torch
from harness import write_config
from stand_in import StandIn

TARGET, CALLS, ROUNDS = 1.5, 200, 51
CONFIG = """
[defaults]
type = bf16
max_kernels = 8
shapes = 1..256 x 4096 x 4096, 1..256 x 1024 x 4096

[gemm.linear]

[gemm.with_bias]
epilogue = bias
"""


def microseconds(
    functions: list[Callable[..., Any]], arguments: list[Any], wait: Any
) -> list[float]:
    """Each round starts on an idle GPU, and is too short to fill its queue."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(ROUNDS):
        for function, taken in zip(functions, times, strict=True):
            wait()
            start = time.perf_counter()
            for _ in range(CALLS):
                function(*arguments)
            taken.append((time.perf_counter() - start) / CALLS * 1e6)
    return [statistics.median(taken) for taken in times]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mock", metavar="DRIVER", help="build/tests/python/mock_hip.so")
    mock = parser.parse_args().mock
    device, worst = "cpu" if mock else "cuda", 0.0
    with StandIn(mock).patches() if mock else contextlib.nullcontext(), torch.no_grad():
        lib = ckgen.load(write_config("eager", CONFIG))
        name = "the mock driver" if mock else torch.cuda.get_device_name()
        print(f"{name}, PyTorch {torch.__version__}")
        for m, n, biased in (
            (1, 4096, False),
            (16, 1024, False),
            (256, 4096, False),
            (16, 4096, True),
        ):
            shapes = [(m, 4096), (n, 4096)] + [(n,)] * biased
            arguments = [torch.randn(shape, device=device).bfloat16() for shape in shapes]
            ours = lib.with_bias if biased else lib.linear
            row = f"{m} x {n} x 4096{', with a bias' * biased}: ckgen"
            if mock:
                print(f"{row} {microseconds([ours], arguments, lambda: None)[0]:.2f} us")
                continue
            functions = [ours, torch.nn.functional.linear]
            own, stock = microseconds(functions, arguments, torch.cuda.synchronize)
            worst = max(worst, own / stock)
            print(f"{row} {own:.2f} us, F.linear {stock:.2f} us, a ratio of {own / stock:.2f}")
    if not mock:
        print(f"the worst ratio is {worst:.2f}, and the target {TARGET}")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
