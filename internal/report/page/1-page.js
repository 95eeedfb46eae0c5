// The page's scripts are joined in the order of their names, and share these.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const results = all(".result");
