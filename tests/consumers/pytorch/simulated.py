"""simulated.py LIBRARY CKSIM: tries layers.py with neither PyTorch nor a GPU."""

import ctypes
import itertools
import sys
from ctypes import byref, c_size_t, c_uint16, c_void_p

from layers import Layers, LinearArgs, leading_dimension

ONE, TWO, EIGHTY = 0x3F80, 0x4000, 0x42A0  # in bf16
TO_DEVICE, TO_HOST = 1, 2


def upload(hip: ctypes.CDLL, elements: list[int]) -> int:
    address = c_void_p()
    host = (c_uint16 * len(elements))(*elements)
    size = c_size_t(ctypes.sizeof(host))
    assert hip.hipMalloc(byref(address), size) == 0
    assert hip.hipMemcpy(address, host, size, TO_DEVICE) == 0
    return address.value or 0


def check_views() -> None:
    """A view gets an ld just where the call, given its row stride, would read its elements."""
    for rows, columns, down, across in itertools.product(
        range(1, 4), range(1, 4), range(5), range(3)
    ):
        places = list(itertools.product(range(rows), range(columns)))
        wanted = [row * down + column * across for row, column in places]
        read = [row * (down or columns) + column for row, column in places]
        suits = read == wanted and len(set(read)) == len(read)
        assert leading_dimension((rows, columns), (down, across)) == (down if suits else None)


def main() -> None:
    check_views()
    hip = ctypes.CDLL(sys.argv[2], mode=ctypes.RTLD_GLOBAL)
    layers = Layers(sys.argv[1], 0)
    args = LinearArgs(m=3, n=5, k=40, lda=41, ldb=42, ldc=6)
    args.a = upload(hip, ([ONE] * 40 + [TWO]) * 3)
    args.b = upload(hip, ([TWO] * 40 + [ONE] * 2) * 5)
    args.c = upload(hip, [ONE] * 18)
    args.workspace_bytes = layers.linear_workspace(args)
    args.workspace = upload(hip, [0] * (args.workspace_bytes // 2 + 1))
    layers.linear(args, 0)
    result = (c_uint16 * 18)()
    assert hip.hipMemcpy(result, c_void_p(args.c), c_size_t(36), TO_HOST) == 0
    assert list(result) == ([EIGHTY] * 5 + [ONE]) * 3, list(result)
    layers.close()


if __name__ == "__main__":
    main()
