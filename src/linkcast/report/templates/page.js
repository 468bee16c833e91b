// The address holds what is shown, so that Back, a reload and a bookmark all agree with the box:
// #q=WORDS is a search, and #src=ID or #dst=ID is one node's list.
const LISTS_PER_PAGE = 5;
const [search, matches, overview, shown, more] = ["search", "matches", "overview", "lists", "more"]
  .map((id) => document.getElementById(id));
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
// A spreadsheet turns the id 17 into 17.0.
const wordsOf = (text) => fold(text).replace(/^(\d+)\.0$/, "$1").split(/\s+/).filter(Boolean);
const lists = Object.entries(DATA.lists).flatMap(([end, owners]) =>
  owners.map(([idAt, labelAt, rows]) => {
    const [id, label] = [DATA.texts[idAt], DATA.texts[labelAt]];
    return { end, id, label, rows, names: [id, label].map((name) => wordsOf(name).join(" ")) };
  }));
let limit = LISTS_PER_PAGE;

// 0 for the very name, then whole words, starts of words and parts of words; -1 for no match.
function closeness({ names }, words) {
  const text = ` ${names.join(" ")} `;
  const holds = (before, after) => words.every((word) => text.includes(before + word + after));
  return [names.includes(words.join(" ")), holds(" ", " "), holds(" ", ""), holds("", "")]
    .indexOf(true);
}

function matching(query) {
  const words = wordsOf(query);
  return lists.map((list) => [closeness(list, words), list]).filter(([rank]) => rank >= 0)
    .sort(([one], [other]) => one - other).map(([, list]) => list);
}

function writeName(element, id, label) {
  element.querySelector("span").textContent = label || id;
  element.querySelector("small").textContent = label ? id : "";
  element.dataset.id = id;
}

function table(list) {
  const copy = document.getElementById(`list-${list.end}`).content.firstElementChild.cloneNode(true);
  const blank = copy.tBodies[0].rows[0];
  writeName(copy.caption, list.id, list.label);
  for (const cells of list.rows) {
    const [id, label, chance, low, high, why] = cells.map((at) => DATA.texts[at]);
    const row = copy.tBodies[0].appendChild(blank.cloneNode(true));
    writeName(row.querySelector(".node"), id, label);
    row.querySelector("i").style.setProperty("--p", `${parseFloat(chance) || 0}%`);
    row.querySelector("b").textContent = chance;
    row.querySelector(".chance small").textContent = `${low} to ${high}`;
    row.querySelector(".why").textContent = why;
  }
  blank.remove();
  return copy;
}

function show([key, value] = ["q", ""]) {
  const asked = value.trim() !== "";
  const found = !asked ? [] : key === "q" ? matching(value)
    : lists.filter(({ end, id }) => end === key && id === value);
  const text = (key !== "q" && found[0]?.label) || value;
  if (search.value !== text) search.value = text;
  overview.hidden = asked;
  shown.replaceChildren(...found.slice(0, limit).map(table));
  more.hidden = found.length <= limit;
  matches.textContent = !asked || found.length === 1 ? "" : found.length
    ? `Showing ${Math.min(found.length, limit)} of ${found.length.toLocaleString("en")} matches, the closest first.`
    : "No list on this page matches.";
}

const addressed = () => [...new URLSearchParams(location.hash.slice(1))][0];
let state = addressed();

function go(next) {
  [state, limit] = [next, LISTS_PER_PAGE];
  show(state);
}

search.addEventListener("input", () => {
  go(["q", search.value]);
  history.replaceState(null, "", `#${new URLSearchParams([state])}`);
});
document.addEventListener("click", ({ target }) => {
  const node = target.closest(".node")?.dataset;
  if (!node) return;
  location.hash = new URLSearchParams([[node.end, node.id]]);
  search.scrollIntoView({ block: "nearest" });
});
more.addEventListener("click", () => { limit *= 3; show(state); });
for (const event of ["hashchange", "pageshow"]) addEventListener(event, () => go(addressed()));
