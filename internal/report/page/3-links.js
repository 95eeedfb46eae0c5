const linkOf = (result) => result.querySelector(".link").hash;

// reveal opens a result or a timeline entry, with whatever hides it, and moves the focus there.
function reveal(hash) {
  const target = results.find((result) => linkOf(result) === hash) ?? byId(hash.slice(1));
  const result = target?.closest(".result");
  if (!result) return;
  if (result.hidden) clearFilter();
  if (target.matches(".quiet")) result.querySelector(".more").checked = true;
  result.open = target.open = true;
  target.querySelector("summary").focus({ preventScroll: true });
  target.scrollIntoView({ block: target === result ? "start" : "nearest" });
  history.replaceState(null, "", linkOf(result));
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const opened = event.target.closest(".result:not([open]) > summary");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    reveal(link.getAttribute("href"));
  } else if (opened) {
    history.replaceState(null, "", linkOf(opened.parentElement));
  }
});
addEventListener("hashchange", () => reveal(location.hash));
if (location.hash) reveal(location.hash);
