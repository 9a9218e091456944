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
      const heading = cell.colSpan === 1 && !namesASum && headings[column];
      // Setting it to what it is would call the observer again, for ever.
      if (heading && cell.dataset.label !== heading) cell.dataset.label = heading;
      cell.toggleAttribute("data-blank", isBlank(cell));
      column += cell.colSpan;
    }
  }
}

function labelCells() {
  if (narrow.matches) document.querySelectorAll("table").forEach(label);
}

narrow.addEventListener("change", labelCells);
// A page that refreshes itself takes away the attributes that the server did not send.
const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["data-label", "data-blank"] };
new MutationObserver(labelCells).observe(document.body, changes);
labelCells();
