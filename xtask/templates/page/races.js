// The races: each implementation's speed-up against the first, by size.

function raceTable(race) {
  const titles = html("tr", {}, html("th", {}, race.noun), html("th", {}), ["speed-up", "code bytes"].map((name) => html("th", { class: "number" }, name)));
  const row = (entrant) => html("tr", {},
    html("td", {}, html("code", {}, entrant.name)),
    html("td", {}, entrant.course),
    html("td", { class: "number" }, entrant.speedup?.toFixed(2)),
    html("td", { class: "number" }, entrant.code !== null && whole(entrant.code)));
  return [html("table", {}, titles, race.entrants.map(row)), race.conclusions.map((words) => html("p", { class: "quiet" }, words))];
}

function raceCard(race) {
  const title = { stem: race.ground, testset: race.testset };
  if (!race.axis) return html("article", { class: "card" }, heading(title), raceTable(race));
  // A size of 0 has no logarithm, and would force the others onto a linear axis.
  const isWide = spread(race.entrants.flatMap((entrant) => entrant.points.map(([size]) => size || 1))).log;
  const drawn = (entrant) => curve(entrant.points.filter(([size]) => size !== 0 || !isWide), ([size]) => size, ([, gain]) => gain);
  const series = race.entrants.map((entrant) => [entrant.name, drawn(entrant)]).filter(([, points]) => points.length);
  const [sizes, gains] = [0, 1].map((side) => series.flatMap(([, points]) => points.map((point) => point[side])));
  const y = { name: `speed-up in ${race.unit}`, values: gains, log: Math.max(...gains) > 30 * Math.min(...gains) };
  return fill(curves(title, { name: race.axis, ...spread(sizes) }, y, series), {}, raceTable(race));
}

// A race is shown if the search leaves a case of one of its entrants.
function races(cases, all) {
  const tests = new Set(cases.map((one) => one.test.name));
  const names = (race, { stem }) => (race.noun === "version" ? [race.ground, stem] : [stem, race.ground]);
  const isFound = (race) => race.entrants.some((entrant) => tests.has(`${[race.testset, ...names(race, entrant)].join(":")}:`));
  const about = "The versions on each device, and then the devices of each function. Only passing cases count, and above 1 is faster than the baseline.";
  return section("Races", about, all.filter(isFound), raceCard);
}
