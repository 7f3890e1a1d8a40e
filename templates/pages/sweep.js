const OUTCOMES = ["failed", "passed", "skipped"];
const MARKS = {failed: "✗", passed: "✓", skipped: "–"};
const ROWS_A_PAGE = 300;
const report = data.report;

function details(entry) {
  const repeat = command => command && `  repeat with: ${command}`;
  const cases = entry.cases.filter(test => test.outcome === "failed").map(test => [
    `${test.kernel ?? entry.name} on ${test.m}x${test.n}x${test.k}${test.with ? ` with ${test.with}` : ""}`,
    `  ${test.message}`, repeat(test.command)]);
  const skips = new Set(entry.cases.filter(test => test.outcome === "skipped")
    .map(test => `some cases were skipped: ${test.message}`));
  return [entry.message, repeat(entry.command), cases, [...skips],
          entry.regression && `against the baseline: ${entry.regression}`]
    .flat(2).filter(Boolean).join("\n");
}

const rows = report.targets.flatMap((target, t) => [
  ...[...target.kernels, ...target.operations].map((entry, e) => ({
    ...entry,
    arch: target.arch,
    title: entry.dispatch ? `dispatch of ${entry.name}` : entry.name,
    verdict: entry.regression ? "failed" : entry.outcome,
    passed: data.passed_cases[t][e],
    spills: entry.registers && entry.spilled_registers,
    why: details(entry),
  })),
  ...target.refused.map(refused => ({
    arch: target.arch,
    operation: refused.operation,
    title: refused.settings || refused.operation,
    verdict: "skipped",
    why: `cannot be built: ${refused.reason}`,
  })),
]);

const SPEED = [
  {key: "measured_tflops", title: "TFLOP/s, measured"},
  {key: "modelled_tflops", title: "TFLOP/s, modelled"},
].find(({key}) => rows.some(row => row[key])) ??
  {key: "modelled_flops_per_cycle", title: "FLOP a cycle, modelled"};
const REGISTERS = {key: "registers", title: "Registers"};
const LDS = {key: "lds_bytes", title: "LDS bytes"};
const COLUMNS = [
  {key: "verdict", title: "Outcome", text: true},
  {key: "arch", title: "Arch", text: true},
  {key: "title", title: "Kernel", text: true},
  {key: "passed", title: "Cases passed"},
  REGISTERS,
  {key: "spills", title: "Spills"},
  LDS,
  {key: "loop_instructions", title: "Loop length"},
  SPEED,
];

const view = {column: COLUMNS[0], reversed: false, shown: ROWS_A_PAGE};
const number = value => value?.toLocaleString("en", value < 100 ? {maximumSignificantDigits: 3} : {maximumFractionDigits: 0});
const distinct = key => [...new Set(rows.map(row => row[key]))];

function chooser(id, all, values) {
  return html("select", {id, "aria-label": id, onchange: refilter},
    html("option", {value: ""}, all), values.map(value => html("option", {}, value)));
}

const controls = {
  search: html("input", {id: "search", type: "search", size: 32, oninput: refilter,
                         "aria-label": "search", placeholder: "Words in a name or a reason"}),
  arch: chooser("arch", "All archs", distinct("arch")),
  operation: chooser("operation", "All operations", distinct("operation")),
  verdict: chooser("outcome", "All outcomes", OUTCOMES),
};

function isWanted(row) {
  const text = `${row.title} ${row.why}`.toLowerCase();
  return ["arch", "operation", "verdict"].every(key => ["", row[key]].includes(controls[key].value)) &&
    controls.search.value.toLowerCase().split(/\s+/).every(word => text.includes(word));
}

function narrow(choices) {
  for (const [key, value] of Object.entries(choices)) controls[key].value = value;
  refilter();
}

function matrix() {
  const counts = new Map();
  const keyOf = ({operation, arch, verdict}) => JSON.stringify([operation, arch, verdict]);
  for (const row of rows) counts.set(keyOf(row), (counts.get(keyOf(row)) ?? 0) + 1);
  const count = choices => counts.has(keyOf(choices)) && [
    html("button", {class: `plain ${choices.verdict}`, onclick: () => narrow(choices)},
      `${MARKS[choices.verdict]} ${counts.get(keyOf(choices))} ${choices.verdict}`), " \u00a0"];
  const archs = distinct("arch");
  return html("table", {id: "matrix"},
    html("tr", {}, html("th", {}, "Operation"), archs.map(arch => html("th", {}, arch))),
    distinct("operation").map(operation => html("tr", {},
      html("td", {class: "name"}, operation),
      archs.map(arch => html("td", {}, OUTCOMES.map(verdict => count({operation, arch, verdict})))))));
}

// From 0, in round steps, to just past the largest value.
function axis(values) {
  const most = values.reduce((a, b) => Math.max(a, b));
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = power * [1, 2, 5, 10].find(factor => factor * power * 5 >= most);
  return range(Math.floor(most / step) + 2).map(index => index * step);
}

function plot(wanted, across, up) {
  const points = wanted.filter(row => row[across.key] && row[up.key]);
  if (points.length === 0) return null;
  const [left, top, width, height] = [50, 10, 310, 190];
  const [xs, ys] = [across, up].map(column => axis(points.map(row => row[column.key])));
  const x = value => left + width * value / xs.at(-1);
  const y = value => top + height * (1 - value / ys.at(-1));
  const short = value => value.toLocaleString("en", {notation: "compact", maximumSignificantDigits: 3});
  const dot = row => svg("circle",
    {cx: x(row[across.key]), cy: y(row[up.key]), r: 4, class: row.verdict,
     onclick: () => narrow({search: row.title, arch: row.arch})},
    svg("title", {}, `${row.arch} ${row.title}\n${across.title}: ${number(row[across.key])}\n` +
                     `${up.title}: ${number(row[up.key])}`));
  return figure(up.title, svg("svg", {width: left + width + 20, height: top + height + 36, role: "img"},
    ys.map(value => [svg("line", {x1: left, x2: left + width, y1: y(value), y2: y(value), class: "rule"}),
                     label(left - 6, y(value) + 4, short(value), "end")]),
    xs.map(value => label(x(value), top + height + 15, short(value), "middle")),
    label(left + width / 2, top + height + 32, across.title, "middle"),
    points.filter(row => row.verdict !== "failed").map(dot),
    points.filter(row => row.verdict === "failed").map(dot)));
}

function cell(row, column) {
  if (column.key === "verdict") {
    return html("td", {class: row.verdict}, `${MARKS[row.verdict]}\u00a0${row.verdict}`);
  }
  if (column.key === "title") {
    return html("td", {}, html("span", {class: "name"}, row.title),
      row.why && html(row.verdict === "failed" ? "pre" : "div", {class: "faint"}, row.why));
  }
  const where = column === SPEED && row[column.key] && html("div", {class: "faint"}, row.speed_shape);
  return column.text ? html("td", {}, row[column.key])
                     : html("td", {class: "number"}, number(row[column.key]), where || null);
}

function sortBy(column) {
  view.reversed = view.column === column && !view.reversed;
  view.column = column;
  draw();
}

function table(wanted) {
  const {key, text} = view.column;
  const order = (a, b) => text ? a[key].localeCompare(b[key], "en", {numeric: true})
                               : (b[key] ?? -1) - (a[key] ?? -1);
  const sorted = [...wanted].sort((a, b) => view.reversed ? order(b, a) : order(a, b));
  return html("table", {id: "rows", class: "wide"},
    html("tr", {}, COLUMNS.map(column => html("th", {class: column.text ? "" : "number"},
      html("button", {class: "plain", onclick: () => sortBy(column)}, column.title)))),
    sorted.slice(0, view.shown).map(row => html("tr", {}, COLUMNS.map(column => cell(row, column)))));
}

const results = html("div");

function draw() {
  const wanted = rows.filter(isWanted);
  const more = () => { view.shown *= 4; draw(); };
  results.replaceChildren(html("div", {},
    html("div", {class: "figures"},
      plot(wanted, REGISTERS, SPEED), plot(wanted, LDS, SPEED), plot(wanted, REGISTERS, LDS)),
    html("p", {id: "count", class: "faint"}, `${wanted.length} of ${rows.length} rows`),
    html("div", {class: "scrolls"}, table(wanted)),
    wanted.length > view.shown && html("p", {}, html("button", {onclick: more}, "Show more"))));
}

function refilter() {
  view.shown = ROWS_A_PAGE;
  draw();
}

function describe(target) {
  if (target.skipped) return `skipped: ${target.skipped}`;
  if (!target.device) return "no work in this shard";
  return `run on ${target.device}, ${target.cus} CUs; ` +
    `compiled by ${target.compiler}`;
}

const totals = OUTCOMES.map(verdict =>
  `${rows.filter(row => row.verdict === verdict).length} ${verdict}`).join(", ");
fill(document.body, {}, [
  html("p", {id: "summary"},
    html("strong", {class: report.status ? "failed" : "passed"}, report.status ? "Failed" : "Passed"),
    `: ${totals}.`, report.shards > 1 && ` This is shard ${report.shard} of ${report.shards}.`),
  report.targets.map(target => html("div", {class: "faint"}, `${target.arch}: ${describe(target)}`)),
  html("h2", {}, "Operations"),
  html("div", {class: "scrolls"}, matrix()),
  html("h2", {}, "Kernels"),
  html("div", {class: "controls"}, Object.values(controls),
    html("button", {onclick: () => narrow({search: "", arch: "", operation: "", verdict: ""})}, "Clear")),
  results,
]);
draw();
