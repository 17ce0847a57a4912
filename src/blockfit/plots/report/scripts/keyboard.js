// The keyboard moves from cell to cell, and a live region reads each one out.

const ARROWS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [1, -1], ArrowRight: [1, 1] };
const ENDS = { PageUp: [0, -Infinity], PageDown: [0, Infinity], Home: [1, -Infinity], End: [1, Infinity] };
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5 };

function followKeys(canvas, spoken, view, cells) {
  // The cursor, or the nearest cell in view if the reader has moved away from it.
  const start = () => BOTH.map((mode) => {
    const shown = view.visible(mode);
    return clamp(view.cursor[mode], shown[0], shown.at(-1));
  });

  function read(bins) {
    view.goTo(bins);
    spoken.textContent = `${describe(view, cells, view.cursor).join(". ")}.`;
    const box = canvas.getBoundingClientRect(), y = box.top + view.pixel(0, view.cursor[0] + 0.5);
    window.scrollBy(0, y - clamp(y, 20, window.innerHeight - 20));
  }

  function clusterStart(mode, bin, step) {
    const { edges } = view.modes[mode];
    return step > 0 ? edges[view.clusterOf(mode, bin) + 1] : edges[view.clusterOf(mode, bin - 1)];
  }

  canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && read(start()));
  canvas.addEventListener("blur", () => view.update());
  view.addEventListener("change", () => view.pointed || spoken.replaceChildren());
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return view.update();
    const move = ARROWS[event.key] ?? ENDS[event.key], factor = ZOOM_KEYS[event.key], bins = start();
    if (event.ctrlKey || event.metaKey || event.altKey || !(move || factor)) return;
    event.preventDefault();
    if (factor) {
      view.goTo(bins);
      view.zoom(factor);
    } else {
      const [mode, step] = move;
      bins[mode] = event.shiftKey && event.key in ARROWS ? clusterStart(mode, bins[mode], step) : bins[mode] + step;
    }
    read(bins);
  });
}
