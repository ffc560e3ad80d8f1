// Which cases a search finds.

function searchText(one) {
  const ofFinding = ({ kind, message, arg, index, expected, actual, source, detail, corner }) =>
    [kind, message, index !== undefined && `${arg}[${index}]`, expected, actual, source, detail, corner?.name, corner?.with];
  return [one.id, one.note, ...(one.findings ?? []).flatMap(ofFinding)].filter(Boolean).join(" ").toLowerCase();
}

// A word with `=` in it names a parameter and its whole value, so `len=1` finds neither `len=16` nor `maxlen=1`.
function wordTest(word) {
  if (!word.includes("=")) return (text) => text.includes(word);
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(`${/^\w+=/.test(word) ? "(?<!\\w)" : ""}${literal}${/\w$/.test(word) ? "(?![\\w.])" : ""}`);
  return (text) => pattern.test(text);
}

// A whole id finds that one case, and a test's name its cases. Otherwise a case must hold every word.
function find(cases, search) {
  const typed = search.trim();
  const named = typed ? cases.filter((one) => one.id === typed || one.test.name === typed) : cases;
  if (named.length) return named;
  const tests = typed.toLowerCase().split(/\s+/).map(wordTest);
  return cases.filter((one) => tests.every((holds) => holds((one.text ??= searchText(one)))));
}
