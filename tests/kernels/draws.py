"""Random configs, over every problem key and kernel key."""

import random
from dataclasses import dataclass, field

Keys = dict[str, str]

RDNA3 = ("gfx1100", "gfx1103", "gfx1151")  # The second has fewer registers.
RDNA4 = ("gfx1200", "gfx1201")
CDNA = ("gfx908", "gfx90a", "gfx942", "gfx950")
AMD = (*CDNA, *RDNA3, *RDNA4)
ARCHS = (*AMD, "sm_80", "sm_90a")
SHARE_OF_ODD_EIGHTS = 0.3  # Only wgmma and NVIDIA's f64 take sides that are no multiple of 16.
FEATURES = ("epilogue", "sharing", "sparse", "scale", "grouped", "preshuffle", "mixed", "pointers")

# What the manual promises, apart from what the planner believes.
WITH_FP8 = ("gfx942", "gfx950", *RDNA4, "sm_90a")
WITH_SPARSE = ("gfx942", "gfx950", *RDNA4, "sm_80", "sm_90a")
TYPES = {
    "gfx908": ("f32", "f16", "bf16", "i8"),
    "gfx90a": ("f64", "f32", "f16", "bf16", "i8"),
    "gfx942": ("f64", "f32", "tf32", "f16", "bf16", "i8", "fp8", "bf8"),
    "gfx950": ("f64", "f32", "f16", "bf16", "i8", "fp8", "bf8"),
    **dict.fromkeys(RDNA3, ("f16", "bf16", "i8")),
    **dict.fromkeys(RDNA4, ("f16", "bf16", "i8", "fp8", "bf8")),
    "sm_80": ("f64", "tf32", "f16", "bf16", "i8"),
    "sm_90a": ("f64", "tf32", "f16", "bf16", "i8", "fp8", "bf8"),
}
FP8_FORMS = ("e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz")
SCALE_TYPES = ("f32", "f16", "bf16", "e8m0", "e4m3")
BITS = {"f64": 64, "f32": 32, "tf32": 32, "i32": 32, "f16": 16, "bf16": 16, "i4": 4, "fp4": 4}
BITS |= {"e2m3": 6, "e3m2": 6}
ALL_TYPES = (*BITS, "i8", *FP8_FORMS)
MAPS = (
    *("alpha", "bias", "bias", "bias_m", "mul_m", "add", "mul", "save", "relu", "gelu"),
    *("gelu_tanh", "silu", "sigmoid", "tanh", "clamp(-6, 6)", "own(0.25)"),
)
OWN_OP = """[op.own]
expr = max(x - mean, floor_at) * gain + rest * w
constants = floor_at
per_row = mean
per_column = gain
tensors = rest
scalars = w
[op.own_glu]
gated = g, u
expr = min(g, limit) * (u + shift) - lift
constants = limit
per_column = shift
per_row = lift
"""
TOTALS = ("column_sum", "column_sum", "row_sum", "amax")
GATES = ("swiglu", "geglu", "own_glu(7)")


@dataclass
class Draw:
    """One config. Unless it is wild, the manual promises its problem."""

    arch: str
    wild: bool = False
    kind: str = "gemm"
    problem: Keys = field(default_factory=dict)
    kernel: Keys = field(default_factory=dict)

    def text(self, *, auto: bool = False) -> str:
        """The config, or with `auto` that of its problem alone."""
        keys = self.problem if auto else self.problem | self.kernel
        own = OWN_OP if "own" in keys.get("epilogue", "") else ""
        lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
        return f"[library]\nname = drawn\narch = {self.arch}\n{own}[{self.kind}.x]\n{lines}"


def bits_of(name: str) -> int:
    """In memory."""
    return BITS.get(name, 8)


class Drawer:
    """Makes one draw, which depends only on these arguments."""

    def __init__(
        self, seed: str, arch: str, features: set[str], mmas: dict[str, list[str]]
    ) -> None:
        self.random = random.Random(seed)
        self.draw = Draw(arch)
        self.features = features
        self.mmas = mmas
        self.fed = ""
        self.odd_eights = False

    def pick(self, *values: object) -> str:
        return str(self.random.choice(values))

    def chance(self, share: float, feature: str = "") -> bool:
        return self.random.random() < share and (not feature or feature in self.features)

    def draw_mixed(self, arch: str) -> tuple[str, str]:
        half = self.pick("f16", "bf16")
        self.fed = half
        if self.chance(0.4):
            self.draw.problem["compute_type"] = half
            return self.pick("f32", "f16", "bf16", "i8", *FP8_FORMS), self.pick("f32", half)
        if arch in WITH_FP8 and self.chance(0.3):
            self.fed = "fp8"
            if self.chance(0.5):
                return ("fp8", "bf8") if self.chance(0.5) else ("bf8", "fp8")
            self.draw.problem["compute_type"] = "fp8"
            return half, "fp8"
        narrow = self.pick("i8", *FP8_FORMS)
        return (half, narrow) if self.chance(0.7) else (narrow, half)

    def draw_scales(self, side: str) -> None:
        keys = self.draw.problem
        kind = keys[f"{side}_scale"] = self.pick("tensor", "channel", "block", "group", "mx")
        if kind != "mx" and self.chance(0.5):
            keys[f"{side}_scale_type"] = self.pick(*SCALE_TYPES)
        if kind == "group" and self.chance(0.8):
            keys["group_size"] = self.pick(16, 32, 48, 64, 96, 256)
        if kind == "block" and self.chance(0.6):
            keys["block_size"] = (
                f"{self.pick(1, 16, 24, 64, 128, 256)}x{self.pick(16, 64, 128, 256)}"
            )

    def draw_quantised(self) -> tuple[str, str]:
        """Any quantised operand meets any other, on every arch."""
        keys = self.draw.problem
        narrow = ("i8", "i8", "fp8", "fp4", "e4m3", "e5m2", self.pick("e2m3", "e3m2"))
        a = self.pick("f16", "f16", "bf16", "bf16", "bf16", *narrow)
        b = self.pick("i4", "i4", "i4", "fp4", "fp4", *narrow)
        self.fed = a if bits_of(a) == 16 else "bf16"
        self.draw_scales("b")
        if bits_of(a) < 16 and self.chance(0.8):
            self.draw_scales("a")
        sparse = self.draw.arch in WITH_SPARSE and bits_of(a) == 16 and bits_of(b) == 4
        if sparse and self.chance(0.3, "sparse"):
            keys |= {"sparse": "b", "b_scale": self.pick("channel", "group")}
            keys.pop("block_size", None)
            keys.pop("group_size", None)
        takers = [
            side
            for side, kind in zip("ab", (a, b), strict=True)
            if kind in ("i4", "i8")
            and keys.get(f"{side}_scale", "mx") != "mx"
            and keys.get(f"{side}_scale_type") not in ("e8m0", "e4m3" * (kind == "i8"))
            and keys.get("sparse") != side
        ]
        if takers and self.chance(0.6):
            keys["zero_points"] = self.pick("none", *takers, *["both"] * (len(takers) - 1))
        if bits_of(a) >= 8 and keys.get("a_scale", "tensor") == "tensor" and self.chance(0.15):
            keys["reorder_k"] = "yes"
        return a, b

    def draw_inputs(self) -> tuple[str, str]:
        keys, arch = self.draw.problem, self.draw.arch
        self.fed = self.pick("f16", "bf16", *TYPES[arch])
        if self.chance(0.15, "scale"):
            return self.draw_quantised()
        if self.chance(0.12, "scale"):
            self.fed = self.pick("f16", "bf16")
            keys |= {"b_scale": "group", "group_size": self.pick(32, 64, 128)}
            return self.fed, "i4"
        if arch == "gfx950" and self.chance(0.2, "scale"):
            keys["scale"] = "mx"
            self.fed = self.pick("fp4", "fp4", "e4m3", "e5m2", "e2m3", "e3m2")
            return self.fed, self.pick(self.fed, "fp4")
        if self.chance(0.2, "mixed"):
            return self.draw_mixed(arch)
        if arch in WITH_SPARSE and bits_of(self.fed) <= 16 and self.chance(0.25, "sparse"):
            keys["sparse"] = self.pick("a", "b", "b")
        return self.fed, self.fed

    def draw_types(self) -> None:
        keys = self.draw.problem
        a, b = self.draw_inputs()
        keys |= {"a_type": a, "b_type": b}
        if not {"scale", "b_scale"} & set(keys) and bits_of(b) == 8 and self.chance(0.6, "scale"):
            blocks = ("block", "block") if bits_of(a) == 8 else ()
            keys["b_scale"] = self.pick("tensor", "channel", *blocks)
            if blocks:
                keys["a_scale"] = self.pick("none", "tensor", "channel", *blocks)
        if self.chance(0.35):
            integers = ("i32", "i8") if a == b == "i8" and "b_scale" not in keys else ()
            keys["c_type"] = self.pick(
                "f32", "f32", "f16", "bf16", self.pick(*FP8_FORMS), *integers
            )

    def may_group_k(self) -> bool:
        """Nothing is stored in runs along K."""
        keys = self.draw.problem
        scales = {keys.get(key, "none") for key in ("scale", "a_scale", "b_scale")}
        return (
            not {"sparse", "preshuffle", "reorder_k"} & set(keys)
            and min(bits_of(keys["a_type"]), bits_of(keys["b_type"])) >= 8
            and scales <= {"none", "tensor", "channel"}
        )

    def draw_storage(self) -> None:
        keys = self.draw.problem
        layout = [self.pick("r", "c") if self.chance(0.5) else letter for letter in "rcr"]
        layout[0] = "r" if bits_of(keys["a_type"]) < 8 else layout[0]
        layout[1] = "c" if bits_of(keys["b_type"]) < 8 else layout[1]
        keys["layout"] = "".join(layout)
        packs = 6 != bits_of(keys["b_type"]) <= bits_of(self.fed)
        if packs and self.chance(0.25, "preshuffle"):
            keys["preshuffle"] = "yes"
        if keys.get("sparse") != "a" and self.chance(0.2, "grouped"):
            keys["grouped"] = "yes"
        elif self.may_group_k() and self.chance(0.12, "grouped"):
            keys["grouped"] = "k"
            keys["layout"] = self.pick(keys["layout"], "crr")
        if self.chance(0.12):
            keys["n"] = self.pick(2, 72, 256, 330, 512)
        if self.chance(0.15):
            keys["k"] = self.pick(1, 24, 128, 133, 256, 384, 456)
        if self.chance(0.06, "sharing"):
            keys["batch_invariant"] = "yes"
        if self.fed == "f16" and self.draw.arch == "gfx90a" and self.chance(0.3):
            keys["subnormals"] = "flush"

    def draw_epilogue(self) -> None:
        keys = self.draw.problem
        chain = self.random.sample(MAPS, self.random.randint(1, 4))
        if self.chance(0.2):
            chain.insert(self.random.randint(0, len(chain)), self.pick(*GATES))
            if keys["layout"][2] == "r" and self.chance(0.5):
                keys["gate_layout"] = "interleaved"
        for total in self.random.sample(TOTALS, int(self.pick(0, 0, 0, 0, 0, 1, 1, 3))):
            chain.insert(self.random.randint(0, len(chain)), total)
        if self.chance(0.25):
            chain.append("beta")
        if self.chance(0.1):
            keys["c_type"] = self.pick("i8", *FP8_FORMS)
            chain.append("quantize")
        elif keys["layout"][2] == "r" and self.chance(0.1, "scale"):
            whole_bytes = "beta" not in chain and int(keys.get("n", 0)) % 4 == 0
            keys["c_type"] = self.pick(*FP8_FORMS, "i8", *["fp4"] * 3 * whole_bytes)
            chain.append(self.pick("quantize_block", "quantize_block", "quantize_mx"))
            if chain[-1] == "quantize_block" and self.chance(0.5):
                keys["c_block_size"] = self.pick(16, 32, 64)
                keys["c_scale_type"] = self.pick(*SCALE_TYPES)
        keys["epilogue"] = " | ".join(chain)
        if self.chance(0.15):
            keys["bias_type"] = self.pick("f32", "f16", "bf16")

    def draw_wild(self) -> None:
        """Anything that a key can hold, whether or not it fits the rest."""
        self.draw.wild = True
        key = self.pick("a_type", "b_type", "c_type", "compute_type", "layout")
        letters = "".join(self.pick("r", "c") for _ in range(3))
        self.draw.problem[key] = letters if key == "layout" else self.pick(*ALL_TYPES)

    def draw_tile(self) -> None:
        """Most are sizes that a user might try, and the rest may be far too large."""
        keys, problem = self.draw.kernel, self.draw.problem
        blocks = bool({problem.get("a_scale"), problem.get("b_scale")} & {"block", "mx"})
        deep = blocks or "sparse" in problem or "scale" in problem
        modest = self.chance(0.85)
        most_sums = (256 * 256 if self.draw.arch in CDNA else 128 * 256) >> (
            blocks or self.fed == "f64"
        )
        while True:
            tile = [int(self.pick(16, 32, 48, 64, 64, 96, 128, 128, 192, 256)) for _ in "mn"]
            tile[1] = 256 if "quantize_block" in problem.get("epilogue", "") else tile[1]
            row_bytes = int(
                self.pick(*((128, 128, 256, 256, 384) if deep else (64, 128, 128, 192, 256)))
            )
            if not modest or (sum(tile) * row_bytes <= 40960 and tile[0] * tile[1] <= most_sums):
                break
        by_eights = self.draw.arch not in AMD and (self.fed == "f64" or self.may_take_wgmma())
        self.odd_eights = by_eights and self.chance(SHARE_OF_ODD_EIGHTS)
        if self.odd_eights:
            tile = [int(self.pick(8, 24, 40, 56, 72, 88, 120)), int(self.pick(64, 64, 128))]
            self.random.shuffle(tile)
            tile[1] *= 1 + ("glu" in problem.get("epilogue", ""))
        bits = 8 if bits_of(self.fed) == 6 else bits_of(self.fed)
        keys["tile"] = f"{tile[0]}x{tile[1]}x{row_bytes * 8 // bits}"
        if not self.odd_eights and self.chance(0.4):
            counts = [
                [n for n in (1, 2, 2, 4) if side % (16 * n) == 0 and (not modest or side <= 96 * n)]
                for side in tile
            ]
            keys["waves"] = f"{self.pick(*counts[0])}x{self.pick(*counts[1])}"

    def may_take_wgmma(self) -> bool:
        """Leaves out the commonest problems that wgmma refuses, so that more draws reach a GPU."""
        problem = self.draw.problem
        return (
            self.draw.arch == "sm_90a"
            and "batch_pointers" not in problem
            and self.fed != "f64"
            and bits_of(problem.get("a_type", self.fed)) == bits_of(self.fed)
            and (problem["layout"][:2] == "rc" or bits_of(self.fed) == 16)
        )

    def draw_grid(self) -> None:
        keys = self.draw.kernel
        shares = ("splitk", "splitk", "streamk") if "sharing" in self.features else ()
        keys["grid"] = self.pick("tiled", "persistent", *shares)
        if keys["grid"] == "splitk" and self.chance(0.4):
            keys["split_k"] = self.pick(2, 3, 4, 7, 16)
        if keys["grid"] in shares and self.chance(0.8):
            near = ("cluster",) if self.may_take_wgmma() and keys["grid"] == "splitk" else ()
            keys["reduction"] = self.pick("separate", "ordered", "ordered", "unordered", *near)

    def draw_vectors(self) -> None:
        problem = self.draw.problem
        for operand in "abc":
            bits = bits_of(problem.get(f"{operand}_type", "f32"))
            widths = [n for n in (1, 2, 4, 8, 16, 32) if 8 <= n * bits <= 128]
            widths = [16] if bits == 6 else widths
            packed = problem.get("sparse") == operand or (
                operand == "b" and "preshuffle" in problem
            )
            if self.chance(0.02 if packed else 0.15):
                self.draw.kernel[f"vector_{operand}"] = self.pick(*widths)

    def draw_kernel(self) -> None:
        keys, arch = self.draw.kernel, self.draw.arch
        if self.chance(0.7):
            self.draw_tile()
        if self.chance(0.55):
            self.draw_grid()
        self.draw_vectors()
        form = "sparse" if "sparse" in self.draw.problem else "dense"
        schedulers: tuple[str, ...] = ()
        if arch in AMD:
            schedulers = ("default", "intrawave", "interwave", "pingpong")
        clusters = ("2x1", "1x2", "2x2", "3x1", "1x4", "4x2") if self.may_take_wgmma() else ()
        if self.may_take_wgmma() and keys.get("grid", "persistent") == "persistent":
            schedulers = ("default", "pingpong")
        choices: dict[str, tuple[float, tuple[object, ...]]] = {
            "mma": (0.25, tuple(self.mmas.get(f"{form} {self.fed}", ()))),
            "pad_m": (0.1, ("yes", "no")),
            "pad_n": (0.1, ("yes", "no")),
            "pad_k": (0.1, ("yes", "no")),
            "scheduler": (0.45, schedulers),
            "stages": (0.35, (1, 2) if arch in AMD and arch != "gfx950" else (1, 2, 2, 3, 4)),
            "transpose_c": (0.25, ("yes", "no")),
            "store": (0.35, ("direct", "cshuffle")),
            "raster": (0.2, ("m", "n")),
            "cluster": (0.2, clusters),
            "k_waves": (0.12, (1, 2, 2, 4)),
            "packed_route": (0.5, ("registers", "lds") * ("preshuffle" in self.draw.problem)),
        }
        for key, (share, values) in choices.items():
            if values and self.chance(share):
                keys[key] = self.pick(*values)
        if self.odd_eights:  # Such a tile leaves these no choice.
            for key in ("mma", "transpose_c", "k_waves"):
                keys.pop(key, None)
        # gfx950's draws cover the refusal of more stages than loads in registers can use.
        if arch not in AMD and not self.may_take_wgmma() and not self.may_copy_to_lds():
            keys |= {"stages": "2"} if int(keys.get("stages", 0)) > 2 else {}

    def may_copy_to_lds(self) -> bool:
        """Leaves out the commonest loads that have to pass through registers."""
        problem = self.draw.problem
        return (
            not {"vector_a", "vector_b"} & set(self.draw.kernel)
            and problem.get("a_type", self.fed) == problem.get("b_type", self.fed) == self.fed
            and (problem["layout"][:2] == "rc" or bits_of(self.fed) == 16)
        )

    def asks_for_wgmma(self) -> bool:
        keys = self.draw.kernel
        named = "cluster" in keys or keys.get("scheduler") == "pingpong"
        return self.may_take_wgmma() and (
            named or self.odd_eights or keys.get("reduction") == "cluster"
        )

    def draw_shape(self) -> str:
        """Small enough to simulate, and often just off a power of two."""
        extents = []
        for key in "mnk":
            power = 1 << self.random.randint(0, 9)
            extent = max(1, power + int(self.pick(0, 0, -1, 1, 8, self.random.randint(0, power))))
            gated = "glu" in self.draw.problem.get("epilogue", "")
            unit = (1 + gated) * (1 + (self.draw.problem.get("c_type") == "fp4"))
            extent += -extent % unit if key == "n" else 0
            extents.append(self.draw.problem.get(key, str(extent)))
        return "x".join(extents)

    def make(self) -> Draw:
        self.draw_types()
        self.draw_storage()
        if self.chance(0.45, "epilogue"):
            self.draw_epilogue()
        if self.chance(0.06):
            self.draw_wild()
        if self.chance(0.85):
            self.draw_kernel()
        if "tile" in self.draw.kernel and self.chance(0.7):
            self.draw.kernel["fallback"] = "no"
        else:
            self.draw.problem["shapes"] = ", ".join(self.draw_shape() for _ in range(2))
        if self.chance(0.15, "pointers") and not self.asks_for_wgmma():
            self.draw.problem["batch_pointers"] = "yes"
        return self.draw

    def make_layer(self) -> Draw:
        """A layer of experts, whose kernel keys are on auto."""
        keys = self.draw.problem
        self.draw.kind = "moe"
        while True:
            keys.clear()
            self.draw_types()
            if keys.get("sparse") != "a" and "reorder_k" not in keys and bits_of(self.fed) <= 16:
                break
        if (
            bits_of(keys["a_type"]) < 16
            and keys.get("a_scale", keys.get("scale", "none")) == "none"
        ):
            keys["a_scale"] = self.pick("tensor", "channel")
        if keys.get("a_scale") == "tensor":
            keys.pop("a_scale_type", None)
        keys["c_type"] = self.pick("bf16", "bf16", "f16", "f32")
        if bits_of(keys["b_type"]) >= 8 and self.chance(0.2):
            keys["layout"] = "rrr"
        if 6 != bits_of(keys["b_type"]) <= bits_of(self.fed) and self.chance(0.25, "preshuffle"):
            keys["preshuffle"] = "yes"
        experts = self.pick(1, 2, 5, 8, 33, 130)
        keys |= {
            "experts": experts,
            "shared_experts": self.pick(0, 0, 1, 2),
            "top_k": self.pick(*(k for k in (1, 2, 2, 3, 8) if k <= int(experts))),
            "hidden": self.pick(64, 128, 200, 256, 360),
            "intermediate": self.pick(32, 72, 128, 192),
            "tokens": self.pick("1", "1..4", "40"),
            "max_kernels": "2",
            "activation": self.pick("swiglu", "swiglu", "geglu", "bias | swiglu"),
        }
        if self.chance(0.3):
            keys["gate_layout"] = "interleaved"
        if self.chance(0.3, "epilogue"):
            keys["epilogue"] = self.pick("bias", "alpha | bias")
        return self.draw
