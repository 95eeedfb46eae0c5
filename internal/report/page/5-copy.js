// A button selects its text, so that it can be copied by hand where the browser keeps a page from the clipboard.
for (const text of all(".copyable")) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "copy", textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    const done = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
    button.textContent = done ? "Copied" : "Selected";
  });
  text.after(button);
}
