// A cell in words, for the tip and for screen readers.

function unitLines(view, mode, bin) {
  const { labels, titles, starts, headings, unsettled } = view.modes[mode];
  const unit = starts[bin], others = starts[bin + 1] - unit - 1;
  const note = others ? ` and ${others} more` : unsettled[unit] ? ", unsettled" : "";
  const way = view.data.oneMode && mode ? "to " : "";
  const line = `${way}${labels[unit]} (${headings[view.clusterOf(mode, bin)]})${note}`;
  return !others && titles?.[unit] ? [line, titles[unit]] : [line];
}

function valueText({ data }, value) {
  if (!data.hasSigns) return `Value ${value}`;
  if (!value) return "No tie";
  const kind = !data.signed ? "Tie" : value > 0 ? "Positive tie" : "Negative tie";
  return Math.abs(value) === 1 ? kind : `${kind} of ${value}`;
}

function binLine({ data }, mean, broken) {
  if (Number.isNaN(mean)) return `None of these ${data.cells} is observed`;
  const share = broken && broken < 1 ? Math.min(Number((100 * broken).toPrecision(2)), 99) : 100 * broken;
  const parts = data.categorical ? [] : [`Mean ${Number(mean.toPrecision(3))}`];
  if (data.judged) parts.push(broken ? `${share}% break the pattern` : "none breaks the pattern");
  return `Several ${data.cells}${parts.length ? ". " : ""}${parts.join("; ")}`;
}

function describe(view, cells, bins) {
  const { data, modes } = view, [row, column] = bins, at = row * view.bins[1] + column;
  const lines = BOTH.flatMap((mode) => unitLines(view, mode, bins[mode]));
  const value = Number(cells.means[at].toPrecision(6)), broken = cells.broken[at];
  const [down, across] = BOTH.map((mode) => view.clusterOf(mode, bins[mode]));
  const type = data.image[down][across], pattern = data.types[type];
  if (BOTH.some((mode) => modes[mode].starts[bins[mode] + 1] - modes[mode].starts[bins[mode]] > 1)) {
    return [...lines, binLine(view, value, broken), `The pattern here is “${pattern}”`];
  }
  const answer = cells.answers && data.answers[cells.answers[at]];
  if (Number.isNaN(value)) {
    const what = data.oneMode && row === column ? "A tie to itself" : (answer ?? "Missing");
    return [...lines, what, "Not counted"];
  }
  const neither = type === "dnc" || (data.signed && !value && type !== "nul");
  const verdict = broken ? "This breaks" : neither ? "This neither fits nor breaks" : "This fits";
  const judged = data.judged && !data.wholeTypes.includes(type);
  const last = judged ? `${verdict} the pattern, which is “${pattern}”` : `The pattern here is “${pattern}”`;
  return [...lines, answer ?? valueText(view, value), last];
}

// The tip lies below its cell, or above it where there is more room.
function followWithTip(tip, canvas, view, cells) {
  view.addEventListener("change", () => {
    const lines = view.pointed ? describe(view, cells, view.pointed) : [];
    tip.replaceChildren(...lines.map((line) => element("div", line)));
    tip.hidden = !view.pointed;
    if (tip.hidden) return;
    const [y, x] = BOTH.map((mode) => view.pixel(mode, view.pointed[mode] + 0.5));
    const gap = view.cell[0] / 2 + 14, onScreen = canvas.getBoundingClientRect().top + y;
    const below = onScreen + gap + tip.offsetHeight <= window.innerHeight;
    tip.style.left = `${clamp(x + 12, 0, canvas.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${below ? y + gap : y - gap - tip.offsetHeight}px`;
  });
}
