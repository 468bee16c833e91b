// Shows the forecasts whose ids hold every word of the search, a page at a time.
const table = document.getElementById("forecasts");
const search = document.getElementById("search");
const more = document.getElementById("more");
const page = Number(table.dataset.page);
const rows = [...table.tBodies[0].rows].map((row) => ({
  row,
  ids: `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase(),
}));
let limit = page;

function show() {
  const words = search.value.toLowerCase().split(/\s+/);
  let matches = 0;
  for (const { row, ids } of rows) {
    row.hidden = !(words.every((word) => ids.includes(word)) && ++matches <= limit);
  }
  more.hidden = matches <= limit;
  document.getElementById("matches").textContent = matches
    ? `Showing ${Math.min(matches, limit)} of ${matches.toLocaleString("en")}.`
    : "No forecast on this page matches.";
}

search.addEventListener("input", () => { limit = page; show(); });
more.addEventListener("click", () => { limit += 4 * page; show(); });
show();
