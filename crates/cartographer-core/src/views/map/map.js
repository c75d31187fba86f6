// The filter, the copy buttons, and a refresh that keeps the reader's place.
(() => {
  const filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
  const details = [...document.querySelectorAll("details")];

  function narrow() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const section of document.querySelectorAll("section")) {
      const entries = [.../** @type {NodeListOf<HTMLElement>} */ (section.querySelectorAll(".entry, article"))];
      for (const entry of entries) {
        entry.hidden = !words.every((word) => (entry.textContent ?? "").toLowerCase().includes(word));
      }
      section.hidden = words.length > 0 && entries.every((entry) => entry.hidden);
    }
  }

  /** @param {HTMLButtonElement} button */
  async function copy(button) {
    const code = /** @type {Element} */ (button.previousElementSibling);
    getSelection()?.selectAllChildren(code);
    // Where the browser keeps its clipboard to itself, the text is at least selected.
    button.textContent = await navigator.clipboard.writeText(code.textContent ?? "").then(() => "copied", () => "selected");
  }

  /** @type {{ filter?: string, open?: string[] }} */
  const place = history.state ?? {};
  filter.value = place.filter ?? "";
  details.forEach((it) => (it.open = place.open?.includes(it.id) ?? false));
  narrow();

  const remember = () => history.replaceState({ filter: filter.value, open: details.filter((it) => it.open).map((it) => it.id) }, "");
  filter.addEventListener("input", () => {
    narrow();
    remember();
  });
  details.forEach((it) => it.addEventListener("toggle", remember));
  document.querySelectorAll("button").forEach((button) => button.addEventListener("click", () => copy(button)));
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== filter) {
      event.preventDefault();
      filter.focus();
    }
  });
  let lastKey = 0;
  document.addEventListener("keyup", () => (lastKey = Date.now()));
  setInterval(() => Date.now() - lastKey > 30_000 && location.reload(), 60_000);
})();
