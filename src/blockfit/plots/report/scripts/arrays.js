// Brings each array of the page to life. Until then, and on paper, its sheets stand in.

async function unpacked(text, Numbers) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Numbers(await new Response(stream).arrayBuffer());
}

// The sheets hold the picture, a pixel to a bin, in strips from top to bottom.
async function pictureOf(section, [height, width]) {
  const picture = element("canvas", "", { width, height });
  let top = 0;
  for (const sheet of section.querySelectorAll(".sheet image")) {
    const strip = element("img", "", { src: sheet.getAttribute("href") });
    await strip.decode();
    picture.getContext("2d").drawImage(strip, 0, top);
    top += strip.naturalHeight;
  }
  return picture;
}

async function startArray(section) {
  const part = (selector) => section.querySelector(selector);
  const data = JSON.parse(part("script").textContent), view = new View(data), canvas = part("canvas");
  for (const mode of data.modes) mode.unsettled = await unpacked(mode.unsettled, Int8Array);
  const cells = {
    means: await unpacked(data.means, Float32Array),
    broken: await unpacked(data.broken, Float32Array),
    answers: data.answerOfCell && (await unpacked(data.answerOfCell, Int8Array)),
  };
  const drawing = new Drawing(canvas, view, await pictureOf(section, view.bins), cells);
  followWithTip(part(".tip"), canvas, view, cells);
  followPointers(canvas, view);
  followKeys(canvas, part(".spoken"), view, cells);
  followSearch(section, view);
  part(".zoom-in").addEventListener("click", () => view.zoom(2));
  part(".zoom-out").addEventListener("click", () => view.zoom(0.5));
  part(".show-all").addEventListener("click", () => view.showAll());

  section.classList.add("live");
  drawing.layOut();
  // A phone changes the height whenever its address bar or keyboard moves, so only the width counts.
  let width = canvas.clientWidth;
  window.addEventListener("resize", () => {
    if (!canvas.clientWidth || canvas.clientWidth === width) return;
    width = canvas.clientWidth;
    drawing.layOut();
  });
}

await Promise.all([...document.querySelectorAll(".array")].map(startArray));
