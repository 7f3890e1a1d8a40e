"""A call, as the generator describes it. A `field` is a member of the call's struct in ckrt."""

import dataclasses
from dataclasses import dataclass
from typing import Any, TypeVar

# PyTorch's and NumPy's names for each type. An output has the first.
DTYPES = {
    "f64": ("float64",),
    "f32": ("float32",),
    "tf32": ("float32",),
    "f16": ("float16",),
    "bf16": ("bfloat16",),
    "i64": ("int64",),
    "i32": ("int32",),
    "i8": ("int8",),
    "e4m3": ("float8_e4m3fn",),
    "e5m2": ("float8_e5m2",),
    "e4m3fnuz": ("float8_e4m3fnuz",),
    "e5m2fnuz": ("float8_e5m2fnuz",),
    "e8m0": ("uint8", "float8_e8m0fnu"),
    "fp4": ("uint8", "float4_e2m1fn_x2"),
    "i4": ("uint8",),
    "e2m3": ("uint8",),
    "e3m2": ("uint8",),
}


@dataclass(frozen=True)
class Axis:
    """It has ceil(extent / per) * times elements."""

    extent: str
    per: int = 1
    times: int = 1
    field: str | None = None  # takes its distance; without one, the axis is dense
    index: str | None = None  # an optional tensor that picks places along it


@dataclass(frozen=True)
class Tensor:
    name: str
    type: str
    bits: int
    form: str  # matrix, scales, packed, vector, single or groups
    axes: tuple[Axis, ...]
    data: str  # the field that takes its address
    stride: str | None = None  # the field that takes the distance between its batches
    bytes: str | None = None  # the field that takes its size
    batched: bool = False  # It may have leading axes, for a batch or for groups.
    by_pointer: bool = False  # The call takes an array with a pointer to each batch.
    written: bool = False
    optional: bool = False
    initial: bool = False  # It is written, and a call may give its old value.
    weights: bool = False
    leader: str | None = None  # the tensor whose distances it shares

    @property
    def in_bytes(self) -> bool:
        """Whether an array holds it as bytes, and its last axis counts those."""
        return self.bits < 8 or self.form == "packed"

    @property
    def dtypes(self) -> tuple[str, ...]:
        return ("uint8",) if self.form == "packed" else DTYPES[self.type]

    @property
    def item_bytes(self) -> int:
        return 1 if self.in_bytes else self.bits // 8


@dataclass(frozen=True)
class Extent:
    name: str
    fixed: int  # 0 where the tensors decide
    field: str | None = None


@dataclass(frozen=True)
class Scalar:
    name: str
    field: str
    kind: str  # double, float, int, bool or word
    default: str | None = None
    choices: dict[str, int] | None = None  # of a word
    reads: str | None = None  # the output whose old value is needed unless this is 0


@dataclass(frozen=True)
class Packing:
    """An input that is packed or sparse."""

    form: str
    version: int
    parts: tuple[str, ...]  # the tensors that hold it
    dense: Tensor  # what it stands for


@dataclass(frozen=True)
class Step:
    """An op of an epilogue. Its last term is its value; with none, it passes its input on."""

    terms: tuple[str, ...]
    gate: str | None = None  # halves or interleaved
    saves: str | None = None  # the output that gets its value
    total: str | None = None  # or the sums of its rows or columns, or its amax


@dataclass(frozen=True)
class Product:
    """What a product that has gradients computes, by the names of its tensors."""

    a: str
    b: str
    c: str
    steps: tuple[Step, ...]
    k_index: str | None = None


@dataclass(frozen=True)
class Call:
    owner: str  # the operation or the layer
    function: str  # takes a library, `operation`, any `input`, the struct and a stream
    struct: str
    operation: int
    extents: tuple[Extent, ...]
    tensors: tuple[Tensor, ...]  # Those of one name are alternatives, among which the type picks.
    scalars: tuple[Scalar, ...]
    constants: dict[str, int]  # for each field
    packed: tuple[Packing, ...]
    products: tuple[Product, ...]
    method: str | None = None  # if it prepares something for its owner
    input: int | None = None
    workspace: str | None = None  # the function that sizes it
    on_host: str | None = None  # does the same without a device
    batch: str | None = None  # the field that takes the count of batches or groups
    alignment: str | None = None  # the field that takes that of the pointers in the arrays
    rows: str | None = None  # the extent that leading axes may join

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.method}" if self.method else self.owner

    @property
    def outputs(self) -> list[Tensor]:
        return [tensor for tensor in self.tensors if tensor.written]

    @property
    def grouped(self) -> bool:
        return any(tensor.form == "groups" for tensor in self.tensors)

    @property
    def skips_rows(self) -> bool:
        return any((tensor.form, tensor.name) == ("groups", "rows") for tensor in self.tensors)


Described = TypeVar("Described")
NESTED: dict[str, type] = {
    "axes": Axis,
    "dense": Tensor,
    "extents": Extent,
    "packed": Packing,
    "products": Product,
    "scalars": Scalar,
    "steps": Step,
    "tensors": Tensor,
}


def read(kind: type[Described], members: dict[str, Any]) -> Described:
    """Makes one of the classes above from its JSON, without the members that it does not know."""
    known: dict[str, Any] = {}
    for field in dataclasses.fields(kind):
        if (value := members.get(field.name)) is None:
            continue
        nested = NESTED.get(field.name)
        if isinstance(value, list):
            value = tuple(read(nested, item) if nested else item for item in value)
        elif nested:
            value = read(nested, value)
        known[field.name] = value
    return kind(**known)
