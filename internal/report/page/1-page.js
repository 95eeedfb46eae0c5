// The page's scripts are joined in the order of their names, and share these.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const results = all(".result");
const targetOf = (link) => byId(link.getAttribute("href").slice(1));
// aliasesOf lists the ids of a finding's members and trials.
const aliasesOf = (result) => result.dataset.aliases?.split("\n") ?? [];
