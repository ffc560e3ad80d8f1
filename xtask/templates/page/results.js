// The verdicts: the grid, the failures and the table of cases.

const BAD = ["failed", "crashed", "timed_out", "error"];
const tone = (status) => (BAD.includes(status) ? "bad" : status === "passed" ? "good" : "other");
const words = (status) => status.replace("_", " ");
const tag = (status) => html("span", { class: `tag ${tone(status)}` }, words(status));

function grid(cases, choose) {
  const byTest = groupBy(cases, (one) => one.test);
  const rows = groupBy(byTest.keys(), (test) => test.family);
  const order = new Intl.Collator("en", { numeric: true }).compare;
  const devices = [...groupBy(byTest.keys(), (test) => test.device)].map(([device, tests]) => [
    device,
    [...new Set(tests.map((test) => test.version))].sort(order),
  ]);
  const cell = (test) => {
    if (!test) return html("td", {});
    const all = byTest.get(test);
    const [bad, good] = ["bad", "good"].map((kind) => all.filter((one) => tone(one.status) === kind).length);
    const title = [...groupBy(all, (one) => one.status)].map(([status, some]) => `${some.length} ${words(status)}`);
    return html("td", {}, html("button",
      { class: bad ? "bad" : good === all.length ? "good" : "other", title: `${test.function}: ${title.join(", ")}`,
        tabindex: -1, "data-key": test.name, onclick: () => choose(test.name) },
      bad ? `✗ ${bad}` : good === all.length ? `✓ ${good}` : `${good}/${all.length}`));
  };
  const table = html("table", { onkeydown: moveInGrid, "aria-label": "Verdicts by function; the arrow keys move between them" },
    html("tr", {}, html("td", {}), devices.map(([device, all]) => html("th", { scope: "colgroup", colspan: all.length }, device))),
    html("tr", {}, html("td", {}), devices.map(([, all]) => all.map((version) => html("th", { scope: "col" }, version.replace("_", "\n"))))));
  const row = ([, tests]) => html("tr", {},
    html("th", { scope: "row" }, html("code", {}, tests[0].stem), " ", html("span", { class: "quiet" }, tests[0].testset)),
    devices.map(([device, all]) => all.map((version) => cell(tests.find((test) => test.device === device && test.version === version)))));
  const [shown, more] = paged(table, [...rows], 60, row);
  if (cases.length) makeTabStop(table.querySelector("button"));
  return cases.length ? [html("h2", {}, "Functions"), html("div", { class: "card" }, shown), more] : [];
}

function mismatchChart({ plot, index, arg }) {
  const { start, expected, actual, wrong, allowed = [] } = plot;
  const values = [...expected, ...actual, ...allowed.flat()].filter((value) => value !== null);
  if (!values.length) return [];
  const indices = expected.map((_, at) => start + at);
  const legend = [["●", "expected", colour(0)], ["○", "actual", "var(--text)"], ["✕", "wrong", "var(--bad)"]];
  if (allowed.length) legend.push(["▮", "allowed", colour(2)]);
  const span = { name: "index", values: [start - 0.5, ...indices, start + indices.length - 0.5], integers: true };
  return chart(span, { name: arg, values }, legend, (x, y) => {
    const width = Math.min(x(1) - x(0), 24);
    const band = ([low, high], at) => low !== null && high !== null && svg("rect", {
      class: "band", x: x(start + at) - width / 2, width, y: y(high) - 0.5, height: y(low) - y(high) + 1, fill: colour(2), opacity: 0.3,
    });
    const mark = (value, at) => {
      const [cx, cy] = [x(start + at), value === null ? 26 : y(value)];
      const title = svg("title", {}, `${arg}[${start + at}]: expected ${expected[at] ?? "no finite number"}, got ${value ?? "no finite number"}`);
      if (!wrong.includes(start + at)) return value !== null && svg("circle", { cx, cy, r: 3.5, fill: "transparent", stroke: "var(--text)" }, title);
      return svg("path", { class: "wrong", d: `M${cx - 4} ${cy - 4}l8 8m0 -8l-8 8`, stroke: "var(--bad)", "stroke-width": 2 }, title);
    };
    const finite = indices.filter((_, at) => expected[at] !== null).map((at) => [x(at), y(expected[at - start])]);
    const first = index !== undefined && [
      line([[x(index), 16], [x(index), 180]], "var(--bad)", "3 3"),
      svg("text", { x: Math.min(Math.max(x(index), 130), 340), y: 11, "text-anchor": "middle" }, `first bad index: ${index}`),
    ];
    return [allowed.map(band), first, line(finite, colour(0)), finite.map((point) => dot(point, colour(0), "expected", 2)), actual.map(mark)];
  });
}

function failure(one, footer) {
  const finding = (found) => html("div", { class: "pair" },
    html("div", {},
      found.corner && html("p", {}, `With ${found.corner.with} (corner `, html("code", {}, found.corner.name), ")"),
      html("p", {}, found.message),
      found.detail && html("pre", {}, found.detail),
      found.inputs && html("p", {}, "Inputs: ", html("code", {}, found.inputs)),
      found.source && html("p", { class: "quiet" }, `${found.kind} at `, html("code", {}, found.source))),
    found.plot && html("div", {}, mismatchChart(found)));
  return html("article", { class: "card", tabindex: 0, "data-key": `finding ${one.id}` },
    html("h3", {}, tag(one.status), " ", one.id),
    one.note && html("p", { class: "quiet" }, one.note),
    one.findings.map(finding),
    one.output && [html("p", { class: "quiet" }, "It printed:"), html("pre", {}, one.output)],
    one.again && html("p", {}, html("code", {}, one.again)),
    footer);
}

function failures(cases) {
  const found = cases.filter((one) => one.findings);
  const groups = [...groupBy(found, (one) => one.group).values()];
  groups.sort((a, b) => BAD.includes(b[0].status) - BAD.includes(a[0].status));
  const draw = ([first, ...rest]) => {
    const list = html("div", {});
    const open = () => list.append(...paged(html("div", {}), rest, 10, (one) => failure(one)));
    const onclick = (event) => (event.target.remove(), open(), list.querySelector("article").focus());
    return [failure(first, rest.length > 0 && html("button", { onclick, "data-key": `more ${first.id}` }, `${count(rest.length, "more case")} like it`)), list];
  };
  return found.length ? [html("h2", {}, `Findings in ${count(found.length, "case")}`), paged(html("div", {}), groups, 10, draw)] : [];
}

function caseTable(cases) {
  const units = ["cycles", "instructions"].filter((unit) => cases.some((one) => unit in one));
  const head = html("tr", {}, html("th", {}, "status"), html("th", {}, "case"), [...units, "time"].map((unit) => html("th", { class: "number" }, unit)));
  const row = (one) => html("tr", {},
    html("td", {}, tag(one.status)),
    html("td", { class: "id" }, one.id, [one.note, !one.findings && one.output].map((text) => text && html("div", { class: "quiet" }, text))),
    units.map((unit) => html("td", { class: "number" }, unit in one ? whole(one[unit]) : "")),
    html("td", { class: "number" }, one.seconds ? duration(one.seconds) : ""));
  const [table, more] = paged(html("table", {}, head), cases, 50, row);
  return [html("h2", {}, count(cases.length, "case")), cases.length > 0 && [html("div", { class: "card" }, table), more]];
}
