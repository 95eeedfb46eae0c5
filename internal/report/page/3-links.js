const linkOf = (result) => result.querySelector(".link").hash;
const links = all("a[href^='#']");

// nameIn undoes the escapes that a browser, a chat or a tracker has put into an address, such as %40 for @.
function nameIn(hash) {
  try {
    return decodeURIComponent(hash.slice(1));
  } catch {
    return hash.slice(1);
  }
}

// isNamed reports whether a name is an id, with or without its workload or suite.
const isNamed = (id, name) => id === name || id.slice(id.indexOf("/") + 1) === name;

// find returns the result or the timeline entry that a name leads to.
function find(name) {
  return results.find((result) => nameIn(linkOf(result)) === name)
    ?? results.find((result) => isNamed(result.dataset.id, name))
    ?? results.find((result) => aliasesOf(result).some((id) => isNamed(id, name)))
    ?? byId(name);
}

// sayGone explains a name that leads nowhere.
function sayGone(name) {
  const cell = all("#coverage td [data-id]").find((cell) => isNamed(cell.dataset.id, name));
  const notRun = all("#not-run li").some((item) => isNamed(item.textContent, name));
  const gone = byId("gone");
  gone.textContent = cell?.title ?? (notRun ? `${name}: did not run` : `This page has no result ${name}. A finding is gone once it is fixed, or when its trials have not run.`);
  gone.hidden = false;
  gone.focus();
}

// reveal opens a result or a timeline entry, with whatever hides it, and moves the focus there.
function reveal(target) {
  const result = target.closest(".result");
  if (!result) return;
  if (result.hidden) clearFilter();
  if (target.matches(".quiet")) result.querySelector(".more").checked = true;
  result.open = target.open = true;
  target.querySelector("summary").focus({ preventScroll: true });
  target.scrollIntoView({ block: target === result ? "start" : "nearest" });
}

// follow shows what the address names or, after Back, the link that was clicked, at the height where it was.
function follow() {
  const link = links[history.state?.link];
  byId("gone").hidden = true;
  if (link) {
    link.focus({ preventScroll: true });
    scrollBy(0, link.getBoundingClientRect().top - history.state.top);
  } else if (location.hash) {
    const name = nameIn(location.hash);
    const target = find(name);
    if (target) reveal(target);
    else sayGone(name);
  }
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const opened = event.target.closest(".result:not([open]) > summary");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const target = link.matches(".link") ? link.closest(".result") : targetOf(link);
    const result = target.closest(".result");
    if (result.contains(link)) {
      history.replaceState(null, "", linkOf(result));
    } else {
      history.replaceState({ link: links.indexOf(link), top: link.getBoundingClientRect().top }, "");
      history.pushState(null, "", linkOf(result));
    }
    byId("gone").hidden = true;
    reveal(target);
  } else if (opened) {
    history.replaceState(null, "", linkOf(opened.parentElement));
  }
});
// The browser would restore a position that the results opened since have moved.
history.scrollRestoration = "manual";
addEventListener("popstate", follow);
follow();
