// A click on a column's heading sorts its table up, then down, then as it was.

const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

// A number, a text, or null for a cell without a value.
function sortKey(cell) {
  const text = cell.dataset.order ?? cell.firstChild?.textContent ?? "";
  if (text === "" || text === "-") return null;
  const number = Number(text.replace(/[,%]/g, ""));
  return Number.isNaN(number) ? text : number;
}

function sortedRows(rows, column, direction) {
  const keys = new Map(rows.map((row) => [row, sortKey(row.cells[column])]));
  const numeric = [...keys.values()].every((key) => typeof key !== "string");
  return rows.toSorted((one, other) => {
    const a = keys.get(one), b = keys.get(other);
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (numeric ? a - b : collator.compare(a, b));
  });
}

function makeSortable(table) {
  const body = table.tBodies[0], rows = [...body.rows], headings = [...table.tHead.rows[0].cells];
  if (rows.length < 2) return;
  headings.forEach((heading, column) => {
    const button = element("button", "", { type: "button" });
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const next = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      for (const each of headings) each.removeAttribute("aria-sort");
      if (next) heading.setAttribute("aria-sort", next);
      body.append(...(next ? sortedRows(rows, column, next === "ascending" ? 1 : -1) : rows));
    });
  });
}

document.querySelectorAll("table").forEach(makeSortable);
