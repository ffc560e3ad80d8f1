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
  }
}
const all = data.tests.flatMap((test) => test.cases);
for (const [index, ...change] of data.baseline?.pairs ?? []) all[index].change = change;

const address = new URLSearchParams(location.hash.slice(1));
let chosen = address.get("status") ?? "total";
byId("search").value = address.get("search") ?? "";

function counts(found) {
  const byStatus = groupBy(found, (one) => one.status);
  const statuses = Object.keys(data.counts).filter((status) => data.counts[status] > 0 || status === "total" || status === chosen);
  const choose = (status) => ((chosen = chosen === status ? "total" : status), draw());
  return statuses.map((status) => html("button",
    { class: status === "total" ? "" : tone(status), value: status, "aria-pressed": status === chosen, "data-key": `count ${status}`, onclick: () => choose(status) },
    html("b", {}, whole((status === "total" ? found : byStatus.get(status) ?? []).length)), ` ${words(status)}`));
}

function draw() {
  const search = byId("search").value;
  const focused = focusedKey();
  const found = find(all, search);
  const cases = found.filter((one) => chosen === "total" || one.status === chosen);
  if (search || chosen !== "total" || location.hash) history.replaceState(history.state, "", `#${new URLSearchParams({ search, status: chosen })}`);
  show("counts", counts(found));
  byId("skip").hidden = !cases.some((one) => one.findings);
  show("grid", grid(cases, (name) => ((byId("search").value = search === name ? "" : name), draw())));
  show("failures", failures(cases));
  show("baseline", oldAgainstNew(cases, data.baseline));
  show("costs", costs(cases));
  show("races", races(cases, data.races));
  show("speedups", speedups(cases));
  show("cases", caseTable(cases));
  if (focused) focusKey(focused);
}

const open = data.issues.filter((issue) => !issue.known_failure);
const isBad = data.error || open.length > 0 || BAD.some((status) => data.counts[status]);
const isEmpty = data.counts.total === data.counts.skipped;
const verdict = isBad ? "failed" : data.interrupted ? "interrupted" : isEmpty ? "nothing ran" : "passed";
document.title = `${verdict} · crosscheck`;
fill(byId("verdict"), { class: tone(verdict) }, [verdict]);
const written = data.written && new Date(data.written * 1000);
const spent = all.reduce((sum, one) => sum + (one.seconds ?? 0), 0);
show("about", `on ${data.platform}, seed ${data.seed}`, data.shard && `, shard ${data.shard}`,
  written && [" · ", html("time", { datetime: written.toISOString() }, written.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" }))],
  spent > 0 && ` · ${duration(spent)} in its cases`,
  data.corners && ` · ${data.corners}`);
const notices = [
  ...(data.error ? [["bad", "the last run could not start", data.error]] : []),
  ...data.issues.map((issue) => [issue.known_failure ? "other" : "bad", `${issue.known_failure ? "known " : ""}planning issue`, issue.detail]),
  ...data.warnings.map((warning) => ["other", "warning", warning]),
];
show("issues", notices.length > 0 && [html("h2", {}, "Notices"), paged(html("div", {}), notices, 5, ([kind, title, text]) =>
  html("div", { class: "card" }, html("span", { class: `tag ${kind}` }, title), html(title === "warning" ? "p" : "pre", {}, text)))]);
show("mutants", data.mutants && mutants(data.mutants));
show("coverage", data.coverage && coverage(data.coverage));
byId("search").oninput = draw;
byId("skip").onclick = () => byId("failures").querySelector("article").focus();
draw();
if (history.state?.focus) focusKey(history.state.focus);
