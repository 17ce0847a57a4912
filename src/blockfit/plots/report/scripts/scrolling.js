// A table that is cut off just at a column's edge looks whole, so a line says that there is more.

for (const box of document.querySelectorAll(".wide")) {
  const hint = element("div", "Scroll sideways for the rest →", { className: "note screen hint", hidden: true });
  box.before(hint);
  new ResizeObserver(() => (hint.hidden = box.scrollWidth <= box.clientWidth + 1)).observe(box);
}
