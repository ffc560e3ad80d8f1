// The benchmarks: cost against size, speed-up against cores, and old against new.

const cost = (one) => one.cycles ?? one.instructions;
const unitOf = (one) => ("cycles" in one ? "cycles" : "instructions");
const measured = (cases) => cases.filter((one) => one.bench && cost(one) !== undefined);
const opsOf = (one) => one.bench[0];
const coresOf = (one) => one.bench[1];
const seriesName = (test) => `${test.version} ${test.device}`.trim();
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

// One point for each x, at the median of its cases, and no more points than can be told apart.
function curve(cases, xOf, yOf) {
  const points = [...groupBy(cases, xOf)].map(([x, some]) => [x, median(some.map(yOf))]).sort((a, b) => a[0] - b[0]);
  const step = Math.ceil(points.length / 60);
  return points.filter((_, at) => at % step === 0 || at === points.length - 1);
}

const heading = ({ stem, testset }) => html("h3", {}, stem, " ", html("span", { class: "quiet" }, testset));

function curves(test, x, y, series, extra = () => []) {
  const dashes = (at) => ["", "5 3", "1 3"][(at >> 3) % 3];
  const legend = series.map(([name], at) => [["━", "╍", "┉"][(at >> 3) % 3], name, colour(at)]);
  return html("article", { class: "card" },
    heading(test),
    chart(x, y, legend, (across, up) => [extra(across, up), series.map(([name, points], at) => {
      const placed = points.map(([a, b]) => [across(a), up(b)]);
      const title = (index) => `${name}: ${whole(points[index][1])} at ${whole(points[index][0])}`;
      return [line(placed, colour(at), dashes(at)), placed.map((point, index) => dot(point, colour(at), title(index)))];
    })]));
}

// The testset's `ops`, or else the numeric sweep with the most values.
function sizeOf(cases) {
  const candidates = Object.keys(cases[0].params).map((name) => [name, (one) => one.params[name]]);
  const distinct = ([, of]) => (cases.every((one) => typeof of(one) === "number") ? new Set(cases.map(of)).size : 0);
  const ops = ["operations", opsOf];
  const isCores = ([, of]) => cases.every((one) => of(one) === coresOf(one));
  const best = candidates.filter((one) => !isCores(one)).sort((a, b) => distinct(b) - distinct(a))[0];
  return [ops, best].find((one) => one && distinct(one) > 1);
}

function section(title, about, families, draw) {
  return families.length ? [html("h2", {}, title), html("p", { class: "quiet" }, about), paged(html("div", { class: "cards" }), families, 9, draw)] : [];
}

function costs(cases) {
  const families = [...groupBy(measured(cases), (one) => one.test.family).values()].map((all) => [all, sizeOf(all)]);
  const about = "The median of the cases of each size. Parallel versions are shown with their most cores.";
  return section("Cost against size", about, families.filter(([, size]) => size), ([all, [name, of]]) => {
    // A size of 0 has no logarithm, and would force the others onto a linear axis.
    const isWide = spread(all.map(of).map((size) => size || 1)).log;
    const series = [...groupBy(all, (one) => one.test)].map(([test, some]) => {
      const most = some.reduce((cores, one) => Math.max(cores, coresOf(one) ?? 0), 0);
      return [seriesName(test), curve(some.filter((one) => (coresOf(one) ?? 0) === most && (of(one) !== 0 || !isWide)), of, cost)];
    });
    const [xs, ys] = [0, 1].map((side) => series.flatMap(([, points]) => points.map((point) => point[side])));
    return curves(all[0].test, { name, ...spread(xs) }, { name: unitOf(all[0]), ...spread(ys) }, series);
  });
}

// The test's costliest case that ran with several numbers of cores.
function speedup(cases) {
  const isCores = (name) => cases.every((one) => one.params[name] === coresOf(one));
  const others = Object.keys(cases[0].params).filter((name) => !isCores(name));
  const alike = [...groupBy(cases, (one) => JSON.stringify(others.map((name) => one.params[name]))).values()];
  const runs = alike.map((some) => curve(some, coresOf, cost)).filter((points) => points.length > 1 && points.every(([, y]) => y > 0));
  const largest = runs.sort((a, b) => b[0][1] - a[0][1])[0];
  const from = largest?.[0][0] > 1 ? ` (from ${largest[0][0]} cores)` : "";
  return largest && [seriesName(cases[0].test) + from, largest.map(([cores, spent]) => [cores, largest[0][1] / spent])];
}

function speedups(cases) {
  const families = [...groupBy(measured(cases).filter(coresOf), (one) => one.test.family).values()].map((all) => [
    all[0],
    [...groupBy(all, (one) => one.test).values()].map(speedup).filter(Boolean),
  ]);
  const about = "Each version's costliest case, against its run with the fewest cores. The dashed lines are ideal: twice the cores, twice the speed.";
  return section("Speed-up against cores", about, families.filter(([, series]) => series.length), ([first, series]) => {
    const points = series.flatMap(([, some]) => some);
    const most = Math.max(...points.map(([cores]) => cores));
    const starts = [...new Set(series.map(([, some]) => some[0][0]))];
    const least = Math.min(...starts);
    const x = { name: "cores", values: [least, most], integers: true };
    const y = { name: `speed-up in ${unitOf(first)}`, values: [1, most / least, ...points.map(([, gain]) => gain)] };
    const ideal = (across, up) => starts.map((start) =>
      fill(line([[across(start), up(1)], [across(most), up(most / start)]], "var(--quiet)", "4 4"), { class: "ideal" }, []));
    return curves(first.test, x, y, series, ideal);
  });
}

function oldAgainstNew(cases, baseline) {
  if (!baseline) return [];
  const paired = cases.filter((one) => one.change);
  const ratio = ({ change: [old, now] }) => (old === now ? 1 : now / old);
  // A slowdown needs attention, so every one stands before the first speed-up.
  const size = (one) => Math.abs(Math.log(ratio(one)));
  const changed = paired.filter((one) => ratio(one) !== 1).sort((a, b) => (ratio(b) > 1) - (ratio(a) > 1) || size(b) - size(a));
  const slower = changed.filter((one) => ratio(one) > 1).length;
  const about = `${count(paired.length, "row")} paired with ${baseline.name}: ${whole(slower)} slower, ${whole(changed.length - slower)} faster. ` +
    `In all, ${count(baseline.added, "row")} came and ${whole(baseline.vanished)} went.`;
  const head = [html("h2", {}, "Old against new"), html("p", { class: "quiet" }, about)];
  if (!paired.length) return head;
  const step = Math.ceil(paired.length / 600);
  const drawn = [...paired.filter((_, at) => at % step === 0), ...changed.slice(slower, slower + 200), ...changed.slice(0, Math.min(slower, 400))];
  const scale = spread(drawn.flatMap((one) => one.change));
  const ends = [Math.min(...scale.values), Math.max(...scale.values)];
  const paint = (one) => (ratio(one) > 1 ? "var(--bad)" : ratio(one) < 1 ? "var(--good)" : "var(--quiet)");
  const legend = [["●", "slower", "var(--bad)"], ["●", "faster", "var(--good)"], ["●", "the same", "var(--quiet)"]];
  const picture = chart({ name: `old ${baseline.unit}`, ...scale }, { name: `new ${baseline.unit}`, ...scale }, legend, (x, y) => [
    line(ends.map((end) => [x(end), y(end)]), "var(--quiet)", "4 4"),
    drawn.map((one) => dot([x(one.change[0]), y(one.change[1])], paint(one), one.id)),
  ]);
  const percent = (one) => `${ratio(one) > 1 ? "+" : ""}${((ratio(one) - 1) * 100).toFixed(1)}%`;
  const row = (one) => html("tr", {},
    html("td", { class: "id" }, one.id),
    one.change.map((value) => html("td", { class: "number" }, whole(value))),
    html("td", { class: "number" }, html("span", { class: `tag ${ratio(one) > 1 ? "bad" : "good"}` }, percent(one))));
  const titles = html("tr", {}, html("th", {}, "slowdowns, then speed-ups"), ["old", "new", "change"].map((name) => html("th", { class: "number" }, name)));
  const table = changed.length > 0 && html("div", {}, paged(html("table", {}, titles), changed, 6, row));
  return [head, html("div", { class: "card pair" }, html("div", {}, picture), table)];
}
