// The coverage: each file with its shares, and on request its source, in which every line that has code is marked.

const share = ({ reached, total, percent }, noun) => total > 0 && html("span",
  { class: `tag ${reached === total ? "good" : reached === 0 ? "bad" : "other"}` },
  `${percent} of ${whole(total)} ${total === 1 ? noun : `${noun}s`}`);
const shares = ({ lines, branches }) => [share(lines, "line"), " ", share(branches, "branch direction")];

// A mark never rests on its colour alone.
function markedSource(file) {
  const [runs, missed] = [new Map(file.runs), new Map(file.missed)];
  const row = (text, index) => {
    const number = index + 1;
    const times = runs.get(number);
    const remark = times === 0 ? "not reached" : missed.get(number);
    return html("tr", { class: times === undefined ? "" : times === 0 ? "bad" : remark ? "other" : "good" },
      html("td", { class: "number quiet" }, number),
      html("td", { class: "number" }, times !== undefined && `${whole(times)}×`),
      html("td", {}, html("code", {}, text), remark && [" ", html("b", {}, `← ${remark}`)]));
  };
  const lines = (file.text ?? "").replace(/\n$/, "").split("\n");
  return html("table", { "aria-label": `The lines of ${file.name}` }, lines.map(row));
}

function coverage(all) {
  const hasGap = ({ lines, branches }) => lines.reached < lines.total || branches.reached < branches.total;
  const rank = (file) => (file.lines.reached === 0 ? 1 : hasGap(file) ? 0 : 2);
  const files = [...all.files].sort((one, other) => rank(one) - rank(other));
  const card = (file) => {
    const summary = html("summary", {}, html("code", {}, file.name), " ", shares(file));
    const details = html("details", { class: "card" }, summary);
    const addSource = () => details.childElementCount === 1 && details.append(markedSource(file));
    details.ontoggle = addSource;
    if (files.length === 1 || (file === files[0] && hasGap(file))) (addSource(), (details.open = true));
    return details;
  };
  return [html("h2", {}, "Coverage ", shares(all)), paged(html("div", {}), files, 20, card)];
}
