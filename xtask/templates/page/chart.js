// Elements and charts. Strings enter the page as text nodes and attributes, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 }).format;
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const duration = (seconds) => (seconds < 1 ? `${(seconds * 1000).toFixed(seconds < 0.01 ? 2 : 0)} ms` : `${seconds.toFixed(1)} s`);
const colour = (index) => `var(--s${index % 8})`;

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

// Draws `step` of the items into `parent`, and gives it with a button for the next ones.
function paged(parent, items, step, draw) {
  let shown = 0;
  const more = () => {
    fill(parent, {}, items.slice(shown, (shown += step)).map(draw));
    button.textContent = `Show more (${whole(items.length - shown)} left)`;
    button.hidden = shown >= items.length;
  };
  const onclick = () => {
    const last = parent.lastElementChild;
    more();
    focusOn(last.nextElementSibling);
  };
  const button = html("button", { onclick });
  more();
  return [parent, button];
}

function axis({ values, log, integers }, from, to) {
  const warp = log ? Math.log10 : (value) => value;
  let low = warp(values.reduce((a, b) => Math.min(a, b)));
  let high = warp(values.reduce((a, b) => Math.max(a, b)));
  const margin = (high / 25 - low / 25) || Math.abs(low) / 10 || 1;
  [low, high] = [low - margin, high + margin];
  const rough = high / 5 - low / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10), log || integers ? 1 : 0);
  const ticks = [0, 1, 2, 3, 4, 5].map((index) => (Math.ceil(low / step) + index) * step + 0).filter((at) => at <= high);
  const place = (value) => from + ((warp(value) / 2 - low / 2) / (high / 2 - low / 2)) * (to - from);
  const label = (value) => {
    if (log || value === 0) return compact(value);
    if (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e15) return value.toExponential(1);
    return step >= Math.abs(value) / 500 ? compact(value) : String(Number(value.toPrecision(15)));
  };
  return { place, ticks: ticks.map((at) => (log ? 10 ** at : at)).map((value) => [place(value), label(value)]) };
}

// Wide ranges of positive values read better by their logarithms.
function spread(values) {
  const least = values.reduce((a, b) => Math.min(a, b));
  return { values, integers: true, log: least > 0 && values.some((value) => value > 30 * least) };
}

// `draw` gets the functions from a value to a coordinate.
function chart(x, y, legend, draw) {
  const [right, top, bottom] = [390, 20, 180];
  const up = axis(y, bottom, top);
  const left = Math.max(56, ...up.ticks.map(([, label]) => 7 * label.length + 5));
  const across = axis(x, left, right);
  const title = ({ name, log }) => (log ? `${name} (log)` : name);
  return [
    svg("svg", { viewBox: "0 0 400 215", role: "img", "aria-label": `${y.name} against ${x.name}` },
      up.ticks.map(([at, label]) => [
        svg("line", { class: "rule", x1: left, x2: right, y1: at, y2: at }),
        svg("text", { x: left - 5, y: at + 4, "text-anchor": "end" }, label),
      ]),
      across.ticks.map(([at, label]) => svg("text", { x: at, y: bottom + 15, "text-anchor": "middle" }, label)),
      svg("text", { x: (left + right) / 2, y: 211, "text-anchor": "middle" }, title(x)),
      svg("text", { x: 0, y: 11 }, title(y)),
      draw(across.place, up.place)),
    html("div", { class: "legend" },
      legend.map(([mark, name, paint]) => html("span", {}, html("span", { style: `color: ${paint}` }, mark), ` ${name}`))),
  ];
}

const line = (points, stroke, dashes = "") =>
  svg("polyline", { points: points.join(" "), stroke, fill: "none", "stroke-width": 1.5, "stroke-dasharray": dashes });
const dot = ([cx, cy], paint, title, r = 2.5) => svg("circle", { cx, cy, r, fill: paint }, svg("title", {}, title));
