// Draws what a View shows on its canvas.

const LABELLED_CELL = 9, MOST_OUTLINED = 60, PALE = 220;
const INK = "#1a1a1a", MARK = "#d4007a", FONT = "system-ui, sans-serif";

class Drawing {
  constructor(canvas, view, picture, cells) {
    Object.assign(this, { canvas, view, picture, cells, pen: canvas.getContext("2d") });
    this.colours = picture.getContext("2d").getImageData(0, 0, picture.width, picture.height).data;
    this.thinned = element("canvas");
    view.addEventListener("change", () => this.draw());
  }

  width(text) {
    return this.pen.measureText(text).width;
  }

  shortened(text, room) {
    if (this.width(text) <= room) return text;
    const letters = [...text].slice(0, 60);
    while (letters.length && this.width(`${letters.join("")}…`) > room) letters.pop();
    return `${letters.join("")}…`;
  }

  widest(texts, most) {
    const longest = texts.toSorted((a, b) => b.length - a.length).slice(0, 20);
    return Math.min(most, Math.max(...longest.map((text) => this.width(`${text}*`))));
  }

  layOut() {
    const { canvas, pen, view } = this, { origin, size, bins, modes } = view;
    const width = canvas.clientWidth, ratio = window.devicePixelRatio || 1;
    for (const mode of BOTH) if (!view.isZoomed(mode)) view.cell[mode] = 0; // stay zoomed out
    pen.font = `600 12px ${FONT}`;
    const beside = this.widest(width < 500 ? modes[0].names : modes[0].headings, width / 7) + 10;
    pen.font = `12px ${FONT}`;
    origin[0] = 24;
    origin[1] = this.widest(modes[0].labels, Math.min(170, width / 4)) + 10;
    size[1] = Math.min(width - origin[1] - beside, bins[1] * LARGEST_CELL);
    const tallest = clamp(window.innerHeight - 280, 200, 760);
    size[0] = Math.min(tallest, bins[0] * clamp(size[1] / bins[1], 20, LARGEST_CELL));
    if (view.data.oneMode) size.fill(Math.min(...size));
    const height = origin[0] + size[0] + this.widest(modes[1].labels, 110) + 10;
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    pen.scale(ratio, ratio);
    view.update();
  }

  draw() {
    const { canvas, pen, view } = this, { origin, size, bins, cell } = view;
    pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    pen.save();
    pen.beginPath();
    pen.rect(origin[1], origin[0], size[1], size[0]);
    pen.clip();
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.thinnedPicture(), view.pixel(1, 0), view.pixel(0, 0), bins[1] * cell[1], bins[0] * cell[0]);
    if (Math.min(...cell) >= LABELLED_CELL) this.drawCells();
    for (const mode of BOTH) for (const edge of view.modes[mode].edges) this.band(mode, edge, 0, INK, 1.2);
    for (const mode of BOTH) this.drawMatches(mode);
    if (view.pointed) this.drawPointed();
    pen.restore();
    pen.strokeStyle = INK;
    pen.lineWidth = 1;
    pen.strokeRect(origin[1], origin[0], size[1], size[0]);
    for (const mode of BOTH) {
      this.drawLabels(mode);
      this.drawClusterNames(mode);
    }
  }

  // Bins are blended only in a mode that has more of them than pixels, so no vote leaks into the next row.
  thinnedPicture() {
    const { bins, cell } = this.view;
    const [height, width] = BOTH.map((mode) => Math.ceil(bins[mode] * Math.min(cell[mode] * window.devicePixelRatio, 1)));
    const pen = Object.assign(this.thinned, { width, height }).getContext("2d");
    pen.imageSmoothingQuality = "high";
    pen.drawImage(this.picture, 0, 0, width, height);
    return this.thinned;
  }

  // Outlines `count` whole rows or columns; a count of 0 gives a line.
  band(mode, bin, count, colour, width) {
    const { pen, view } = this, { origin, size } = view;
    const at = view.pixel(mode, bin), span = count * view.cell[mode];
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    if (mode) pen.strokeRect(at, origin[0] - 2, span, size[0] + 4);
    else pen.strokeRect(origin[1] - 2, at, size[1] + 4, span);
  }

  // A grid, and a sign on each cell that breaks the pattern, so that colour is not the only cue.
  drawCells() {
    const { pen, view } = this, { means, broken } = this.cells;
    const shown = BOTH.map((mode) => view.visible(mode)), arm = Math.min(...view.cell) / 4;
    for (const mode of BOTH) for (const bin of shown[mode]) this.band(mode, bin, 0, "#fff9", 0.6);
    for (const row of view.data.hasSigns ? shown[0] : []) {
      for (const column of shown[1]) {
        const at = row * view.bins[1] + column, x = view.pixel(1, column + 0.5), y = view.pixel(0, row + 0.5);
        if (broken[at] !== 1) continue;
        pen.fillStyle = this.colours.subarray(4 * at, 4 * at + 3).every((part) => part > PALE) ? INK : "#fff";
        pen.fillRect(x - arm, y - 0.6, 2 * arm, 1.2);
        if (view.data.signed ? means[at] > 0 : means[at]) pen.fillRect(x - 0.6, y - arm, 1.2, 2 * arm);
      }
    }
  }

  matchesInView(mode) {
    const { view } = this, start = view.first[mode], end = start + view.span(mode);
    return view.matches.filter(({ modes, from, to }) => modes.includes(mode) && to > start && from < end);
  }

  // Many outlines would hide the cells, so many matches get a tick at the edge.
  drawMatches(mode) {
    const { pen, view } = this, matches = this.matchesInView(mode);
    pen.fillStyle = MARK;
    for (const match of matches) {
      const count = match.to - match.from, at = view.pixel(mode, match.from), span = count * view.cell[mode];
      if (match === view.chosen) this.band(mode, match.from, count, MARK, 2);
      else if (matches.length <= MOST_OUTLINED) this.band(mode, match.from, count, MARK, 0.8);
      else if (mode) pen.fillRect(at, view.origin[0], span, 6);
      else pen.fillRect(view.origin[1], at, 6, span);
    }
  }

  drawPointed() {
    const { pen, view } = this, [row, column] = view.pointed;
    for (const mode of BOTH) this.band(mode, view.pointed[mode], 1, "#0008", 0.7);
    pen.strokeStyle = INK;
    pen.lineWidth = 2;
    pen.strokeRect(view.pixel(1, column), view.pixel(0, row), view.cell[1], view.cell[0]);
  }

  // Without room for all, label the matches, and every so many of the others.
  drawLabels(mode) {
    const { canvas, pen, view } = this, { origin, size, cell } = view;
    const { labels, starts, unsettled } = view.modes[mode], roomy = cell[mode] >= LABELLED_CELL;
    const room = mode ? canvas.clientHeight - origin[0] - size[0] - 6 : origin[1] - 6;
    const found = this.matchesInView(mode).filter((match) => "unit" in match);
    const marked = new Set([...found.filter((match) => match === view.chosen), ...found].map((match) => match.unit));
    const step = roomy ? 1 : Math.ceil(READABLE_CELL / cell[mode]), taken = [];
    const regular = view.visible(mode).filter((bin) => bin % step === 0).map((bin) => starts[bin]);
    pen.textAlign = "right";
    pen.textBaseline = "middle";
    pen.font = `${roomy ? Math.min(12, cell[mode]) : 11}px ${FONT}`;
    for (const unit of [...marked, ...regular]) {
      const at = view.pixel(mode, lastAtMost(starts, unit) + 0.5);
      const crowded = taken.some((other) => Math.abs(other - at) < (roomy ? 1 : 12));
      if (at < origin[mode] || at > origin[mode] + size[mode] || crowded) continue;
      taken.push(at);
      pen.save();
      pen.fillStyle = marked.has(unit) ? MARK : roomy ? INK : "#666";
      pen.translate(...(mode ? [at, origin[0] + size[0] + 5] : [origin[1] - 5, at]));
      pen.rotate(mode ? -Math.PI / 2 : 0);
      const star = unsettled[unit] ? "*" : "";
      pen.fillText(this.shortened(labels[unit], room - this.width(star)) + star, 0, 0);
      pen.restore();
    }
  }

  drawClusterNames(mode) {
    const { canvas, pen, view } = this, { origin, size } = view, { edges, names, headings } = view.modes[mode];
    const right = origin[1] + size[1] + 6;
    pen.font = `600 12px ${FONT}`;
    pen.fillStyle = INK;
    pen.textAlign = mode ? "center" : "left";
    let free = -Infinity;
    names.forEach((name, cluster) => {
      const inView = (edge) => clamp(view.pixel(mode, edge), origin[mode], origin[mode] + size[mode]);
      const from = inView(edges[cluster]), to = inView(edges[cluster + 1]), middle = (from + to) / 2;
      if (from === to || middle < free) return;
      free = middle + 11;
      const room = mode ? Math.max(to - from - 4, 24) : canvas.clientWidth - right;
      const text = this.width(headings[cluster]) <= room ? headings[cluster] : this.shortened(name, room);
      pen.fillText(text, ...(mode ? [middle, origin[0] - 11] : [right, middle]));
    });
  }
}
