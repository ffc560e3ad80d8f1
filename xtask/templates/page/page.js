// Reads the data, and draws what the search and the filter leave. Both live in the address, so a reload keeps them.

const byId = (id) => document.getElementById(id);
const show = (id, ...children) => fill(byId(id), {}, (byId(id).replaceChildren(), children));
const data = JSON.parse(byId("data").textContent);

for (const test of data.tests) {
  const [, stem, version] = /^(.+?)(?:_((?:[iuqf]\d+\w*)|parallel))?$/s.exec(test.function) ?? [];
  Object.assign(test, { stem, version: version ?? "", name: `${test.testset}:${test.device}:${test.function}:` });
  test.family = JSON.stringify([test.testset, stem]);
  for (const one of test.cases) {
    Object.assign(one, { test, id: test.name + one.point });
    one.text = [one.id, one.note, ...(one.findings ?? []).map((finding) => finding.message)].join(" ").toLowerCase();
  }
}
const all = data.tests.flatMap((test) => test.cases);
for (const [index, ...change] of data.baseline?.pairs ?? []) all[index].change = change;

const address = new URLSearchParams(location.hash.slice(1));
let chosen = address.get("status") ?? "total";
byId("search").value = address.get("search") ?? "";

function draw() {
  const search = byId("search").value;
  const terms = search.toLowerCase().split(/\s+/);
  const cases = all.filter((one) => (chosen === "total" || one.status === chosen) && terms.every((term) => one.text.includes(term)));
  if (search || chosen !== "total" || location.hash) history.replaceState(null, "", `#${new URLSearchParams({ search, status: chosen })}`);
  for (const button of byId("counts").children) button.setAttribute("aria-pressed", button.value === chosen);
  show("grid", grid(cases, (name) => ((byId("search").value = search === name ? "" : name), draw())));
  show("failures", failures(cases));
  show("baseline", oldAgainstNew(cases, data.baseline));
  show("costs", costs(cases));
  show("speedups", speedups(cases));
  show("cases", caseTable(cases));
}

const open = data.issues.filter((issue) => !issue.known_failure);
const isBad = data.error || open.length > 0 || BAD.some((status) => data.counts[status]);
const isEmpty = data.counts.total === data.counts.skipped;
const verdict = isBad ? "failed" : data.interrupted ? "interrupted" : isEmpty ? "nothing ran" : "passed";
document.title = `${verdict} · crosscheck`;
fill(byId("verdict"), { class: tone(verdict) }, [verdict]);
show("about", `on ${data.platform}, seed ${data.seed}`, data.shard && `, shard ${data.shard}`);
show("counts", Object.entries(data.counts).filter(([status, number]) => number > 0 || status === "total" || status === chosen).map(([status, number]) =>
  html("button",
    { class: status === "total" ? "" : tone(status), value: status, onclick: () => ((chosen = chosen === status ? "total" : status), draw()) },
    html("b", {}, whole(number)), ` ${words(status)}`)));
const notices = [
  ...(data.error ? [["bad", "the last run could not start", data.error]] : []),
  ...data.issues.map((issue) => [issue.known_failure ? "other" : "bad", `${issue.known_failure ? "known " : ""}planning issue`, issue.detail]),
  ...data.warnings.map((warning) => ["other", "warning", warning]),
];
show("issues", notices.length > 0 && [html("h2", {}, "Notices"), paged(html("div", {}), notices, 5, ([kind, title, text]) =>
  html("div", { class: "card" }, html("span", { class: `tag ${kind}` }, title), html(title === "warning" ? "p" : "pre", {}, text)))]);
byId("search").oninput = draw;
draw();
