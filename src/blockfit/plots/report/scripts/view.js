// Which part of an array is in view. Pairs are [rows, columns]: index 0 runs down and 1 across.
// A bin is one unit, or several neighbours of one cluster where the array is large.

const BOTH = [0, 1];
const LARGEST_CELL = 34, READABLE_CELL = 14;

function lastAtMost(rising, value) {
  let low = 0, high = rising.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (rising[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

class View extends EventTarget {
  origin = [0, 0]; // of the window on the array, in pixels of the canvas
  size = [0, 0];
  cell = [0, 0]; // a bin's size in pixels
  first = [0, 0]; // the bin at the window's corner, with its fraction
  pointed = null; // the bins that are being read
  cursor = [0, 0]; // where the keyboard goes on from
  held = [null, null]; // what the zoom buttons keep in place, until the reader moves elsewhere
  matches = []; // each has the modes that it lies in, and its bins `from` and `to`
  chosen = null;

  constructor(data) {
    super();
    this.data = data;
    this.modes = data.modes;
    this.bins = data.modes.map((mode) => mode.starts.length - 1);
  }

  pixel(mode, bin) {
    return this.origin[mode] + (bin - this.first[mode]) * this.cell[mode];
  }

  binAt(mode, pixel) {
    return this.first[mode] + (pixel - this.origin[mode]) / this.cell[mode];
  }

  binsAt(at) {
    const inside = (mode) => at[mode] >= this.origin[mode] && at[mode] < this.origin[mode] + this.size[mode];
    const bin = (mode) => Math.min(Math.floor(this.binAt(mode, at[mode])), this.bins[mode] - 1);
    return BOTH.every(inside) ? BOTH.map(bin) : null;
  }

  clusterOf(mode, bin) {
    return lastAtMost(this.modes[mode].edges, bin);
  }

  span(mode) {
    return this.size[mode] / this.cell[mode];
  }

  isZoomed(mode) {
    return this.span(mode) < this.bins[mode] - 1e-6;
  }

  visible(mode) {
    const start = Math.floor(this.first[mode]);
    const end = Math.min(this.bins[mode], Math.ceil(this.first[mode] + this.span(mode)));
    return Array.from({ length: end - start }, (_, at) => start + at);
  }

  // Every change ends here and says anew what is being read, so no tip outlasts its cell.
  update(pointed = null) {
    for (const mode of BOTH) {
      this.setCell(mode, this.cell[mode]);
      this.first[mode] = clamp(this.first[mode], 0, this.bins[mode] - this.span(mode));
    }
    this.pointed = pointed;
    this.dispatchEvent(new Event("change"));
  }

  setCell(mode, pixels) {
    this.cell[mode] = clamp(pixels, this.size[mode] / this.bins[mode], LARGEST_CELL);
  }

  // What lies under the point `from` ends up under `to`, at this factor of its size.
  transform(factor, from, to = from) {
    for (const mode of BOTH) {
      const bin = this.binAt(mode, from[mode]);
      this.setCell(mode, this.cell[mode] * factor);
      this.first[mode] = bin - (to[mode] - this.origin[mode]) / this.cell[mode];
    }
    this.update();
  }

  moveByHand(factor, from, to) {
    this.held = [null, null];
    this.transform(factor, from, to);
  }

  zoom(factor) {
    const about = (mode) => this.held[mode] ?? this.first[mode] + this.span(mode) / 2;
    this.transform(factor, BOTH.map((mode) => this.pixel(mode, about(mode))));
  }

  showAll() {
    this.held = [null, null];
    this.zoom(0);
  }

  choose(match) {
    this.chosen = match;
    const count = match.to - match.from;
    for (const mode of match.modes) {
      const readable = Math.max(this.cell[mode], READABLE_CELL);
      this.setCell(mode, Math.min(readable, (0.9 * this.size[mode]) / count));
      this.held[mode] = match.from + count / 2;
      this.first[mode] = this.held[mode] - this.span(mode) / 2;
      this.cursor[mode] = match.from;
    }
    this.update();
  }

  // Moves the window no further than it must to show these bins.
  goTo(bins) {
    this.cursor = BOTH.map((mode) => clamp(bins[mode], 0, this.bins[mode] - 1));
    this.held = this.cursor.map((bin) => bin + 0.5);
    this.cursor.forEach((bin, mode) => {
      this.first[mode] = clamp(this.first[mode], bin + 1 - this.span(mode), bin);
    });
    this.update([...this.cursor]);
  }
}
