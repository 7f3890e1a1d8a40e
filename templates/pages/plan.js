const WIDTH = 1120;
const RED = "#ff8f85";
const MULTIPLY = "#8fc1ff", LOAD = "#ffd28a", IN_LDS = "#a9e0b5", IDLE = "#d9dee5";

// Neighbouring numbers get hues far apart, and all are light enough for dark text.
const colour = index => `hsl(${(index * 137.508 + 210) % 360}, 62%, 78%)`;
const size = digits => digits.reduce((product, [count]) => product * count, 1);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// The row and the column that an index in mixed radix stands for.
function place(digits, index) {
  const at = [0, 0];
  for (const [count, down, across] of digits) {
    at[0] += index % count * down;
    at[1] += index % count * across;
    index = Math.floor(index / count);
  }
  return at;
}

// Its text is left out where it would not fit.
function box(x, y, width, height, paint, text = "", hint = "") {
  const fits = width >= 6.2 * `${text}`.length + 1 && height >= 11;
  return svg("g", {},
    svg("rect", {x, y, width, height, fill: paint, stroke: "var(--paper)", "stroke-width": 0.7},
      hint ? svg("title", {}, hint) : null),
    fits && svg("text", {x: x + width / 2, y: y + height / 2 + 4, "text-anchor": "middle", class: "on-colour"},
      `${text}`));
}

const canvas = (id, width, height, ...children) => svg("svg", {id, width, height, role: "img"}, ...children);

function drawTile(plan) {
  const [rows, columns] = plan.tile;
  const scale = Math.min(420 / rows, 620 / columns, 6);
  const halfAtoms = plan.atoms[1] / plan.halves;
  const atom = (wave, i, j) => {
    const [top, left] = place(plan.wave, wave);
    const row = top + i * plan.stride[0];
    const column = left + j % halfAtoms * plan.stride[1] + Math.floor(j / halfAtoms) * columns / plan.halves;
    return box(column * scale, row * scale, plan.atom[1] * scale, plan.atom[0] * scale, colour(wave), wave,
      `wave ${wave}, atom (${i}, ${j}): rows from ${row}, columns from ${column}`);
  };
  const atoms = range(size(plan.wave) / plan.k_waves).flatMap(wave =>
    range(plan.atoms[0]).flatMap(i => range(plan.atoms[1]).map(j => atom(wave, i, j))));
  return figure(`The ${rows}x${columns} tile of C: the wave of each ${plan.atom.join("x")} atom` +
                (plan.k_waves > 1 ? `, in the first of ${plan.k_waves} sets` : ""),
    canvas("tile", columns * scale, rows * scale, atoms));
}

// A lane's neighbouring elements make one box.
function drawLanes(id, caption, map) {
  if (map.lane.length === 0) return null;
  const [count, down, across] = map.element[0] ?? [1, 0, 0];
  const vector = down + across === 1 ? count : 1;
  const span = [down ? vector : 1, across ? vector : 1];
  const boxes = range(size(map.lane)).flatMap(lane => range(size(map.element) / vector).map(index => {
    const [a, b] = [place(map.lane, lane), place(map.element, index * vector)];
    return {lane, element: index * vector, at: [a[0] + b[0], a[1] + b[1]]};
  }));
  const [rows, columns] = boxes.at(-1).at.map((first, axis) => first + span[axis]);
  const pixels = (extent, axis) => extent > 32 ? 20 / span[axis] * (extent > 128 ? 1 : 2) : 20;
  const [high, wide] = [rows, columns].map(pixels).map(side => Math.min(side, 20));
  return figure(`${caption}, ${rows}x${columns}`,
    canvas(id, columns * wide, rows * high, boxes.map(({lane, element, at}) =>
      box(at[1] * wide, at[0] * high, span[1] * wide, span[0] * high, colour(lane), lane,
        `lane ${lane}: ${plural(vector, "element")} from its number ${element}, at row ${at[0]}, column ${at[1]}`))));
}

function drawAllocation(plan) {
  const scale = WIDTH / plan.lds_limit;
  const part = (y, start, bytes, paint, name) =>
    box(start * scale, y, bytes * scale, 24, paint, name, `${name}: ${bytes} bytes from ${start}`);
  const stages = range(plan.stages).flatMap(stage => plan.sides.map((side, s) => stage < side.stages &&
    part(0, stage * side.stride + side.start, side.bytes, [MULTIPLY, LOAD][s], `${"AB"[s]}${stage}`)));
  const shares = plan.output_bytes > 0 &&
    plan.sides.some(side => plan.output_start < side.start + (side.stages - 1) * side.stride + side.bytes);
  return figure(`${plan.lds_bytes} of ${plan.lds_limit} bytes: ${plural(plan.stages, "stage")} of the inputs` +
                (shares ? ", whose place C takes after the loop" : ""),
    canvas("allocation", WIDTH, shares ? 50 : 24, part(0, 0, plan.lds_limit, IDLE, ""), stages,
      plan.output_bytes > 0 && part(shares ? 26 : 0, plan.output_start, plan.output_bytes, IN_LDS, "C")));
}

function drawChunks(plan, side, name) {
  const bank = byte => byte / 4 % plan.banks;
  return figure(`${name}: the first bank of each 16 bytes of a row`,
    canvas(`chunks-${name}`, 46 + side.chunks[0].length * 24, side.chunks.length * 16,
      side.chunks.map((line, l) => [label(40, l * 16 + 12, `row ${l}`, "end"),
        ...line.map((byte, c) => box(46 + c * 24, l * 16, 24, 16, colour(bank(byte) / 4), bank(byte),
          `bytes from ${c * 16} of row ${l} lie at ${byte}`))])));
}

// Lanes that are served together share a cycle, unless they want different words of one bank.
function drawAccess(access, name, verb) {
  const slotBytes = Math.max(access.bytes, 4);
  const slots = access.banks * 4 / slotBytes;
  const width = Math.max(18, 256 / slots);
  const shapes = [];
  let cycle = 0, lost = 0;
  for (let first = 0; first < access.lanes.length; first += slots) {
    const wanted = range(slots).map(() => []);
    for (const [lane, byte] of access.lanes.slice(first, first + slots)) {
      const word = Math.floor(byte / slotBytes), queue = wanted[word % slots];
      if (queue.includes(word)) continue;
      shapes.push(box(52 + word % slots * width, 14 + (cycle + queue.length) * 16, width, 16,
        queue.length ? RED : IN_LDS, lane, `lane ${lane}: byte ${byte}`));
      queue.push(word);
    }
    const depth = Math.max(...wanted.map(queue => queue.length));
    cycle += depth;
    lost += depth - 1;
  }
  const drawing = canvas(`${verb}-${name}`, 52 + slots * width, 14 + cycle * 16, label(46, 10, "bank", "end"),
    range(slots).map(slot => label(52 + (slot + 0.5) * width, 10, slot * slotBytes / 4, "middle")),
    range(cycle).map(index => label(46, 26 + index * 16, `cycle ${index}`, "end")), shapes);
  drawing.dataset.lost = lost;
  return figure(`${name}: lanes in a ${verb} of ${access.bytes} bytes; ${plural(lost, "cycle")} lost`, drawing);
}

function drawSide(plan, side, name) {
  if (side.route === "packed") return html("p", {}, `${name} is packed, and goes straight to registers.`);
  return html("div", {class: "figures spaced"}, drawChunks(plan, side, name),
    side.read && drawAccess(side.read, name, "read"), side.write && drawAccess(side.write, name, "write"));
}

// Lists what a K tile goes through in each iteration of the loop before the one that multiplies it.
function journey(plan) {
  const route = plan.sides[0].route;
  if (route === "registers") return [[LOAD, "loaded to registers"], [IN_LDS, "written to stage #"]];
  const load = route === "tma" ? "TMA to stage #" : "loaded to stage #";
  return range(plan.stages - 1).map(index => index ? [IN_LDS, "in flight, or waiting"] : [LOAD, load]);
}

function drawKTiles(plan) {
  const before = journey(plan), tiles = Math.min(plan.stages + 2, 10);
  const iterations = tiles + before.length, width = Math.min(150, (WIDTH - 60) / iterations);
  const cells = range(tiles).map(tile => [label(54, 31 + tile * 22, `K tile ${tile}`, "end"),
    ...[...before, [MULTIPLY, "multiplied"]].map(([paint, words], index) => {
      const text = words.replace("#", tile % plan.stages);
      return box(60 + (tile + index) * width, 16 + tile * 22, width, 22, paint, text, text);
    })]);
  const heading = index => index < before.length ? "prologue" : `iteration ${index - before.length}`;
  return figure("K tiles, through the iterations of the main loop",
    canvas("k-tiles", 60 + iterations * width, 16 + tiles * 22, cells,
      range(iterations).map(index => label(60 + (index + 0.5) * width, 11, heading(index), "middle"))));
}

// A stretch is the phases from one barrier to the next.
function stretchesOf(phases) {
  const stretches = [];
  for (const phase of phases) {
    if (phase.barrier || stretches.length === 0) stretches.push([]);
    stretches.at(-1).push(phase);
  }
  return stretches;
}

function drawPhase(phase, x, y, width) {
  const lds = [phase.reads > 0 && plural(phase.reads, "read"), phase.writes > 0 && plural(phase.writes, "write")]
    .filter(Boolean).join(", ");
  const loads = plural(phase.loads, "load");
  const multiplies = `${phase.multiplies} ${phase.multiplies === 1 ? "multiply" : "multiplies"}`;
  return [
    phase.loads > 0 && box(x, y, width, 22, LOAD, loads, loads),
    phase.reads + phase.writes > 0 && box(x, y + 22, width, 22, IN_LDS, lds, lds),
    phase.multiplies > 0 && box(x, y + 44, width, 22, MULTIPLY, multiplies, multiplies),
    phase.barrier && svg("line", {x1: x, x2: x, y1: y - 4, y2: y + 70, stroke: "var(--ink)", "stroke-width": 2},
      svg("title", {}, phase.awaits ? "waits for its loads, and then a barrier" : "a barrier")),
  ];
}

function drawIteration(plan) {
  const stretches = stretchesOf(plan.phases), left = 130;
  const most = Math.max(...plan.phases.map(phase => phase.multiplies));
  const weight = phase => plan.pingpong ? 1 : Math.max(phase.multiplies, most / 2);
  const weigh = phases => phases.reduce((sum, phase) => sum + weight(phase), 0);
  const width = Math.max(WIDTH - left, (plan.pingpong ? stretches.length * 2 : plan.phases.length) * 50);
  const groups = range(plan.pingpong ? 2 : 1).flatMap(group => {
    const y = 6 + group * 82, who = plan.pingpong ? `Half ${group + 1}: ` : "";
    let x = left;
    const phases = stretches.flatMap((_, index) => {
      const stretch = stretches.at(index - group);
      const share = plan.pingpong ? 1 / stretches.length : weigh(stretch) / weigh(plan.phases);
      return stretch.flatMap(phase => {
        const start = x;
        x += width * share * weight(phase) / weigh(stretch);
        return drawPhase(phase, start, y, x - start);
      });
    });
    const rows = ["memory", "LDS", "matrix unit"];
    return [rows.map((row, index) => label(left - 8, y + 15 + index * 22, who + row, "end")), phases];
  });
  return figure("One iteration, in order and not to scale. Upright lines are barriers" +
                (plan.pingpong ? "; half of the waves run one barrier behind" : ""),
    canvas("iteration", left + width + 2, plan.pingpong ? 162 : 80, groups));
}

function drawPlan(plan) {
  const [first, second] = plan.transposed ? ["B, transposed", "A, transposed"] : ["A", "B"];
  return html("div", {},
    html("pre", {}, plan.words),
    html("h2", {}, "Tile and waves"),
    drawTile(plan),
    html("h2", {}, "Lanes"),
    html("p", {}, "The lane that holds each element for ", html("code", {}, plan.instruction),
      plan.first.lane.length ? "." : ", which reads its inputs from LDS.", " Point at one for more."),
    html("div", {class: "figures"}, drawLanes("accumulators", "An atom of C", plan.accumulators),
      drawLanes("first", `First input (${first})`, plan.first),
      drawLanes("second", `Second input (${second})`, plan.second)),
    html("h2", {}, "LDS and its banks"),
    drawAllocation(plan),
    plan.sides.map((side, s) => drawSide(plan, side, "AB"[s])),
    html("h2", {}, "Pipeline"),
    drawKTiles(plan),
    plan.phases.length ? html("div", {class: "spaced"}, drawIteration(plan))
      : html("p", {}, "A producer warp refills each stage as soon as the warps that multiply release it."));
}

// A point is M, the speed under dispatch, and that of the best kernel for this M alone.
function drawSpeed(plot) {
  const [left, top, width, height] = [44, 8, WIDTH - 70, 220];
  const points = plot.stretches.flatMap(stretch => stretch.points);
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const most = Math.max(...points.map(point => point[2]));
  const x = m => left + width * Math.log(m / first) / Math.log(Math.max(last, first + 1) / first);
  const y = speed => top + height * (1 - speed / most);
  const line = (list, column) => list.map(point => `${x(point[0])},${y(point[column])}`).join(" ");
  const kernels = [...new Set(plot.stretches.map(stretch => stretch.kernel))];
  const [m, speed, best] = points[plot.worst];
  return figure(`${plot.group}: ${plot.unit} for ${plot.title}. The worst gap, ringed, is ` +
                `${(100 * (best / speed - 1)).toFixed(1)}%, for M = ${m}`,
    svg("svg", {class: "speed", width: WIDTH, height: height + 32, role: "img"},
      range(5).map(i => [svg("path", {class: "rule", d: `M${left} ${y(most * i / 4)}h${width}`}),
        label(left - 6, y(most * i / 4) + 4, (most * i / 4).toFixed(most < 40 ? 1 : 0), "end")]),
      range(41).map(bit => 2 ** bit).filter(power => power >= first && power <= last)
        .map(power => label(x(power), top + height + 16, `${power}`, "middle")),
      svg("polyline", {points: line(points, 2), fill: "none", stroke: "var(--faint)"}),
      plot.stretches.map(({kernel, points: own}) =>
        svg("polyline", {points: line([own[0], ...own], 1), fill: "none", "stroke-width": 3,
          "stroke-linecap": "round", stroke: `hsl(${kernels.indexOf(kernel) * 137.508}, 65%, 52%)`},
          svg("title", {}, `M = ${own[0][0]} to ${own.at(-1)[0]}: ${kernel}`))),
      svg("path", {d: `M${x(m) - 7} ${y(speed)}a7 7 0 1 0 14 0a7 7 0 1 0 -14 0`, fill: "none",
        stroke: "var(--failed)", "stroke-width": 2})));
}

const drawing = html("div");
const show = index => drawing.replaceChildren(drawPlan(data.kernels[index]));
const groups = new Map();
data.kernels.forEach((plan, index) => {
  if (!groups.has(plan.group)) groups.set(plan.group, html("optgroup", {label: plan.group}));
  groups.get(plan.group).append(html("option", {value: index}, `${plan.arch}: ${plan.name}`));
});
fill(document.body, {}, [
  html("div", {class: "controls"}, html("label", {for: "kernel"}, "Kernel"),
    html("select", {id: "kernel", onchange: event => show(event.target.value)}, [...groups.values()])),
  drawing,
  data.plots.length > 0 && [html("h2", {}, "Modelled speed against M"),
    html("p", {}, "Each kernel has a colour; point at one for its name. The thin line is the best kernel for each M alone."),
    ...data.plots.map(drawSpeed)],
  html("h2", {}, "Dispatch, and all the plans in words"),
  html("details", data.kernels.length ? {} : {open: ""}, html("summary", {}, "As ckgen explain prints it"),
    html("pre", {}, data.words)),
]);
if (data.kernels.length) show(0);
