// The keyboard's focus. Drawing replaces the elements, so each control has a `data-key` by which the focus finds it again.

const focusedKey = () => document.activeElement?.dataset?.key;

function focusKey(key) {
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (control?.closest("#grid table")) makeTabStop(control);
  control?.focus({ preventScroll: true });
}

// Gives the focus to something that is no control, so that Tab goes on from there.
function focusOn(element) {
  if (!element) return;
  element.tabIndex = -1;
  element.focus();
}

// The whole grid is one stop of the Tab key, and the arrow keys move within it.
function makeTabStop(cell) {
  for (const other of cell.closest("table").querySelectorAll("button[tabindex='0']")) other.tabIndex = -1;
  cell.tabIndex = 0;
}

function moveInGrid(event) {
  const from = event.target.closest("td");
  if (!from) return;
  const rows = [...from.closest("table").rows];
  const inRow = [...from.parentNode.cells];
  const inColumn = rows.map((row) => row.querySelector("th[scope='row']") && row.cells[from.cellIndex]);
  const row = rows.indexOf(from.parentNode);
  const ahead = {
    ArrowRight: inRow.slice(from.cellIndex + 1),
    ArrowLeft: inRow.slice(0, from.cellIndex).reverse(),
    ArrowDown: inColumn.slice(row + 1),
    ArrowUp: inColumn.slice(0, row).reverse(),
  }[event.key];
  if (!ahead) return;
  event.preventDefault();
  // A row may have no cell in this column, and must be reachable all the same.
  const nextRow = rows[row + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? NaN)];
  const target = ahead[0]?.querySelector("button") ?? nextRow?.querySelector("button") ??
    ahead.map((cell) => cell?.querySelector("button")).find(Boolean);
  if (!target) return;
  makeTabStop(target);
  target.focus();
}

// The history's state outlives a reload.
document.addEventListener("focusin", () => history.replaceState({ focus: focusedKey() }, ""));
