const search = byId("search");
const boxes = all("#filters [type=checkbox]");
const texts = new Map();

// wordsIn is an element's text, with a space wherever one of its parts ends.
function wordsIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = "";
  while (walker.nextNode()) text += ` ${walker.currentNode.data}`;
  return text.toLowerCase();
}

// textOf is all that a result says, less the page's own words. It is worked out when it is first searched.
function textOf(result) {
  if (!texts.has(result)) {
    const parts = all(":scope > summary, :is(.facts, .related) dd, .contrast :is(tbody, li, del, ins), .entries details", result);
    texts.set(result, [result.dataset.id, ...aliasesOf(result)].join(" ").toLowerCase() + parts.map(wordsIn).join(""));
  }
  return texts.get(result);
}

// searched returns a test for a text in lower case. A number matches only where it stands alone: not in a uid, a time, a longer
// number or a resourceVersion.
function searched() {
  const tests = search.value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    if (!/^\d+$/.test(word)) return (text) => text.includes(word);
    const alone = new RegExp(`(?<![a-z\\d]|\\d[.:]|[\\da-f]{4}-|resourceversion\\W{1,5})${word}(?![a-z\\d]|[.:]\\d|-[\\da-f]{2}(-|[\\da-f]{2}))`);
    return (text) => text.includes(word) && alone.test(text);
  });
  return Object.assign((text) => tests.every((test) => test(text)), { any: tests.length > 0 });
}

// markHits shows the entries of an open result that have all the words, routine ones too.
function markHits(result) {
  const matches = searched();
  for (const entry of all(".entries details", result)) {
    entry.classList.toggle("hit", matches.any && matches(wordsIn(entry)));
  }
}

// filterNames finds the ids that have no result, in the header's lists and in the coverage. It returns whether there are any.
function filterNames(matches) {
  for (const cell of all("#coverage td [data-id]")) {
    cell.classList.toggle("hit", matches.any && matches(cell.dataset.id.toLowerCase()));
  }
  let found = false;
  for (const gap of all(".gap")) {
    const names = all("li", gap);
    const hits = new Set(names.filter((name) => matches.any && matches(name.textContent.toLowerCase())));
    names.forEach((name) => { name.hidden = hits.size > 0 && !hits.has(name); });
    gap.open ||= hits.size > 0 && results.every((result) => result.hidden);
    found ||= hits.size > 0;
  }
  return found || document.querySelector("#coverage .hit") !== null;
}

function filter() {
  const matches = searched();
  const outcomes = boxes.filter((box) => box.checked).map((box) => box.value);
  for (const result of results) {
    result.hidden = !outcomes.includes(result.dataset.outcome) || matches.any && !matches(textOf(result));
    if (result.open) markHits(result);
  }
  const shown = results.filter((result) => !result.hidden).length;
  const named = filterNames(matches);
  for (const suite of all(".suite")) {
    suite.hidden = !suite.querySelector(".result:not([hidden])");
  }
  for (const row of all(":is(#matrix, #coverage) tbody tr, :is(#ranking, #notes) li")) {
    row.hidden = shown < results.length && !row.querySelector("b.hit") && all("a", row).every((link) => targetOf(link).hidden);
  }
  for (const part of all("#matrix, #coverage, .phase, #ranking, #notes")) {
    part.hidden = !part.querySelector(":is(tbody tr, li):not([hidden])");
  }
  byId("shown").textContent = `${shown} of ${results.length}`;
  byId("nothing").hidden = shown > 0 || named;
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
