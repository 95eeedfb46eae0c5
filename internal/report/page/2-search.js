const search = byId("search");
const boxes = all("#filters [type=checkbox]");
const texts = new Map();

// textOf is all that a result says, less the page's own words. It is worked out when it is first searched.
function textOf(result) {
  if (!texts.has(result)) {
    const parts = all(":scope > summary, .facts dd, .contrast :is(tbody, li, del, ins), .entries details", result);
    texts.set(result, parts.map((part) => part.textContent).join(" ").toLowerCase());
  }
  return texts.get(result);
}

const searched = () => search.value.toLowerCase().split(/\s+/).filter(Boolean);

// markHits shows the entries of an open result that have all the words, routine ones too.
function markHits(result) {
  const words = searched();
  for (const entry of all(".entries details", result)) {
    entry.classList.toggle("hit", words.length > 0 && words.every((word) => entry.textContent.toLowerCase().includes(word)));
  }
}

function filter() {
  const words = searched();
  const outcomes = boxes.filter((box) => box.checked).map((box) => box.value);
  for (const result of results) {
    result.hidden = !outcomes.includes(result.dataset.outcome) || !words.every((word) => textOf(result).includes(word));
    if (result.open) markHits(result);
  }
  const shown = results.filter((result) => !result.hidden).length;
  for (const suite of all(".suite")) {
    suite.hidden = !suite.querySelector(".result:not([hidden])");
  }
  for (const row of all(":is(#matrix, #coverage) tbody tr")) {
    row.hidden = shown < results.length && all("a", row).every((cell) => byId(cell.hash.slice(1)).hidden);
  }
  for (const part of all("#matrix, #coverage, .phase")) {
    part.hidden = !part.querySelector("tbody tr:not([hidden])");
  }
  byId("shown").textContent = `${shown} of ${results.length}`;
  byId("nothing").hidden = shown > 0;
}

function clearFilter() {
  search.value = "";
  boxes.forEach((box) => { box.checked = true; });
  filter();
}

if (search) {
  byId("filters").hidden = false;
  byId("filters").addEventListener("input", filter);
  addEventListener("toggle", ({ target }) => target.matches(".result[open]") && markHits(target), true);
  filter();
}
