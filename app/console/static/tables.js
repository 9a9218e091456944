// On a narrow screen console.css lays each row of a table out as a block, without the row of headings.
// This gives every cell its heading to show, also in rows that a script adds later.

const narrow = matchMedia("(max-width: 700px)");

const isBlank = (cell) => !cell.textContent.trim() && !cell.querySelector("input, button, select, img, svg");

function label(table) {
  const headings = [...(table.tHead?.rows[0]?.cells ?? [])].flatMap((th) => Array(th.colSpan).fill(th.textContent.trim()));
  for (const row of table.querySelectorAll(":scope > :not(thead) > tr")) {
    let column = 0;
    for (const cell of row.cells) {
      const namesASum = column === 0 && row.parentElement === table.tFoot;
      if (headings[column] && cell.colSpan === 1 && !namesASum) cell.dataset.label = headings[column];
      cell.toggleAttribute("data-blank", isBlank(cell));
      column += cell.colSpan;
    }
  }
}

function labelCells() {
  if (narrow.matches) document.querySelectorAll("table").forEach(label);
}

narrow.addEventListener("change", labelCells);
new MutationObserver(labelCells).observe(document.body, { childList: true, subtree: true });
labelCells();
