// For paper, every section is opened, and a wide table is cut into parts that each repeat the names.

const COLUMNS_ON_PAPER = 10;

function partsOf(table) {
  const columns = table.rows[0].cells.length - 1;
  const each = Math.ceil(columns / Math.ceil(columns / COLUMNS_ON_PAPER)), parts = [];
  for (let start = 1; start <= columns; start += each) {
    const part = table.cloneNode(true);
    for (const row of part.rows) {
      row.replaceChildren(row.cells[0], ...[...row.cells].slice(start, start + each));
    }
    part.classList.add("part");
    parts.push(part);
  }
  return parts;
}

let openedForPaper = [];

function restoreScreen() {
  for (const details of openedForPaper.splice(0)) details.open = false;
  for (const part of document.querySelectorAll("table.part")) part.remove();
  for (const table of document.querySelectorAll("table")) table.hidden = false;
}

window.addEventListener("beforeprint", () => {
  restoreScreen();
  openedForPaper = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedForPaper) details.open = true;
  for (const table of document.querySelectorAll("table")) {
    if (table.rows[0].cells.length - 1 <= COLUMNS_ON_PAPER) continue;
    table.after(...partsOf(table));
    table.hidden = true;
  }
});
window.addEventListener("afterprint", restoreScreen);
