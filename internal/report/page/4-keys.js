function step(by) {
  const visible = results.filter((result) => !result.hidden);
  const at = visible.indexOf(document.activeElement.closest(".result"));
  visible[at < 0 ? 0 : at + by]?.querySelector("summary").focus();
}

addEventListener("keydown", (event) => {
  if (!search || event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = event.target === search
    ? { Escape: clearFilter, Enter: () => step(1) }
    : { Escape: clearFilter, "/": () => search.focus(), j: () => step(1), k: () => step(-1) };
  if (keys[event.key]) {
    event.preventDefault();
    keys[event.key]();
  }
});
