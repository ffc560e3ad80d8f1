// The mutants: each file with its score, and its source with every mutant that was not caught below its line.

const mutantScore = ({ caught, total, percent }) => total > 0 && html("span",
  { class: `tag ${caught === total ? "good" : caught === 0 ? "bad" : "other"}` },
  `${percent} of ${whole(total)} ${total === 1 ? "mutant" : "mutants"} caught`);

function sourceWithMutants(file) {
  const byLine = groupBy(file.missed, (mutant) => mutant.line);
  const mutantRow = ({ status, change, after, advice }) => html("tr", { class: status === "survived" ? "bad" : "other" },
    html("td", { class: "number" }, html("b", {}, status)),
    html("td", {}, html("code", {}, after), " ", html("b", {}, `← ${change}`), advice.map((line) => html("div", {}, line))));
  const rows = (text, index) => [
    html("tr", {}, html("td", { class: "number quiet" }, index + 1), html("td", {}, html("code", {}, text))),
    ...(byLine.get(index + 1) ?? []).map(mutantRow),
  ];
  const lines = file.text.replace(/\n$/, "").split("\n");
  return html("table", { "aria-label": `The mutants of ${file.name}` }, lines.flatMap(rows));
}

function mutants(all) {
  const files = [...all.files].sort((one, other) => other.missed.length - one.missed.length);
  const card = (file) => {
    const title = [html("code", {}, file.name), " ", mutantScore(file.score)];
    if (file.missed.length === 0) return html("div", { class: "card" }, title);
    const details = html("details", { class: "card" }, html("summary", {}, title));
    const addSource = () => details.childElementCount === 1 && details.append(sourceWithMutants(file));
    details.ontoggle = addSource;
    if (file === files[0]) (addSource(), (details.open = true));
    return details;
  };
  return [html("h2", {}, "Mutants ", mutantScore(all.score)), paged(html("div", {}), files, 20, card)];
}
