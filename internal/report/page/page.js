"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const results = all(".result");
const search = byId("search");
const boxes = all("#filters [type=checkbox]");
const texts = new Map(results.map((result) => [
  result,
  all(":scope > summary, .facts dd", result).map((part) => part.textContent).join(" ").toLowerCase(),
]));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const outcomes = boxes.filter((box) => box.checked).map((box) => box.value);
  for (const result of results) {
    result.hidden = !outcomes.includes(result.dataset.outcome) || !words.every((word) => texts.get(result).includes(word));
  }
  for (const suite of all(".suite")) {
    suite.hidden = all(".result", suite).every((result) => result.hidden);
  }
  for (const row of all("#matrix tbody tr")) {
    row.hidden = all("a", row).every((cell) => byId(cell.hash.slice(1)).hidden);
  }
  byId("shown").textContent = `${results.filter((result) => !result.hidden).length} of ${results.length}`;
}

function clearFilter() {
  search.value = "";
  boxes.forEach((box) => { box.checked = true; });
  filter();
}

// reveal opens a result or a timeline entry, with whatever hides it, and moves the focus there.
function reveal(id) {
  const target = byId(id);
  const result = target?.closest(".result");
  if (!result) return;
  if (result.hidden) clearFilter();
  if (target.matches(".quiet")) result.querySelector(".more").checked = true;
  result.open = target.open = true;
  target.querySelector("summary").focus({ preventScroll: true });
  target.scrollIntoView({ block: target === result ? "start" : "nearest" });
}

function step(by) {
  const visible = results.filter((result) => !result.hidden);
  const at = visible.indexOf(document.activeElement.closest(".result"));
  visible[at < 0 ? 0 : at + by]?.querySelector("summary").focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = event.target === search
    ? { Escape: clearFilter, Enter: () => step(1) }
    : { Escape: clearFilter, "/": () => search.focus(), j: () => step(1), k: () => step(-1) };
  if (keys[event.key]) {
    event.preventDefault();
    keys[event.key]();
  }
}

function onClick(event) {
  const link = event.target.closest("a[href^='#']");
  if (link) {
    event.preventDefault();
    reveal(link.getAttribute("href").slice(1));
  }
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
}

if (search) {
  byId("filters").hidden = false;
  byId("filters").addEventListener("input", filter);
  byId("theme").addEventListener("click", switchTheme);
  addEventListener("keydown", onKey);
  addEventListener("click", onClick);
  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  filter();
  reveal(location.hash.slice(1));
}
