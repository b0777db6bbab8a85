// On a narrow screen, a table that doesn't fit is shown as a list of its rows. css/narrow.css lays that out.

const narrow = matchMedia("(width < 56rem)");

function addHeadings(table) {
  const inColumns = (row) => [...(row?.cells ?? [])].flatMap((cell) => Array(cell.colSpan).fill(cell));
  const headings = inColumns(table.tHead?.rows[0]);
  for (const row of table.querySelectorAll("tbody tr")) {
    inColumns(row).forEach((cell, at) => {
      const heading = headings[at]?.innerText.trim().replace(/\s+/g, " ");
      if (heading && cell.matches("td") && cell.textContent.trim()) cell.dataset.heading = heading;
    });
  }
}

function isTooWide(table) {
  const { paddingLeft, paddingRight } = getComputedStyle(table.parentElement);
  const room = table.parentElement.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
  return table.offsetWidth > room + 1;
}

/** Turns tables that don't fit into lists. A matrix makes no sense as a list, so it scrolls instead. */
function fitTables() {
  const tables = [...document.querySelectorAll("main table:not(.heat)")];
  for (const table of tables) table.classList.remove("as-list");
  for (const table of narrow.matches ? tables.filter(isTooWide) : []) {
    addHeadings(table);
    table.classList.add("as-list");
  }
}

fitTables();
document.fonts.ready.then(fitTables);
addEventListener("resize", fitTables);
document.addEventListener("htmx:afterSettle", fitTables);
document.addEventListener("toggle", fitTables, { capture: true });
