#!/usr/bin/python3
"""`explain --html`, in a browser. usage: test_plan_page.py CKGEN"""

import math
import subprocess
import sys
import tempfile
from pathlib import Path

from browser import browse

CONFIG = """
[library]
name = p
arch = gfx942, gfx950, sm_80, sm_90a
[gemm.plain]
type = f16
layout = rcr, crc
tile = 128x128x64
scheduler = auto, pingpong
[gemm.gated]
type = bf16
preshuffle = yes
epilogue = swiglu
tile = 64x128x64
fallback = no
"""

# For each kernel in turn, what is drawn, beside what the planner said.
MEASURE = """
const cover = id => {
  const picture = document.getElementById(id);
  const boxes = [...picture.querySelectorAll("rect")].map(rect => Object.fromEntries(
    ["x", "y", "width", "height"].map(name => [name, +rect.getAttribute(name)])));
  const [width, height] = [picture.width.baseVal.value, picture.height.baseVal.value];
  return {
    share: boxes.reduce((sum, box) => sum + box.width * box.height, 0) / width / height,
    apart: new Set(boxes.map(box => `${box.x} ${box.y}`)).size === boxes.length,
    inside: boxes.every(box => box.x + box.width <= width + 1 && box.y + box.height <= height + 1),
  };
};
const chooser = document.getElementById("kernel");
return {kernels: data.kernels.map((plan, index) => {
  chooser.value = index;
  chooser.dispatchEvent(new Event("change"));
  const accesses = plan.sides.flatMap((side, s) => ["read", "write"].filter(verb => side[verb]).map(
    verb => [+document.getElementById(`${verb}-${"AB"[s]}`).dataset.lost, side[verb].conflicts]));
  return {
    name: plan.name, tile: cover("tile"), accumulators: cover("accumulators"),
    lds: cover("allocation"), accesses,
    route: plan.sides[0].route, pingpong: plan.pingpong,
    has_iteration: document.getElementById("iteration") !== null,
    broken: /NaN|undefined|Infinity/.test(drawing.innerHTML),
  };
})};
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "p.ini").write_text(CONFIG)
        explain = [sys.argv[1], "explain", f"{folder}/p.ini"]
        said = subprocess.check_output([*explain, "--html", f"{folder}/p.html"], text=True)
        assert said == subprocess.check_output(explain, text=True)
        kernels = browse(f"{folder}/p.html", MEASURE)["kernels"]
    for kernel in kernels:
        assert kernel["name"] in said and not kernel["broken"] and kernel["lds"]["inside"], kernel
        for picture in kernel["tile"], kernel["accumulators"]:
            assert picture["apart"] and picture["inside"], kernel
            assert math.isclose(picture["share"], 1, rel_tol=1e-4), kernel
        assert all(drawn == planned for drawn, planned in kernel["accesses"]), kernel
        assert kernel["has_iteration"] == (kernel["route"] != "tma"), kernel
    assert {kernel["route"] for kernel in kernels} == {"registers", "async", "tma"}
    assert any(kernel["pingpong"] for kernel in kernels)
    assert any(lost for kernel in kernels for lost, _ in kernel["accesses"])


main()
