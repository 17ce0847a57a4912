// The mouse and fingers: point or tap to read, drag to move, pinch to zoom.

const TAP_SLACK = 6; // pixels that a finger may slip before a tap is a drag

function followPointers(canvas, view) {
  const pressed = new Map();
  let travelled = 0;

  function position(event) {
    const box = canvas.getBoundingClientRect();
    return [event.clientY - box.top, event.clientX - box.left];
  }

  function grip() {
    const [one, other = one] = pressed.values();
    const middle = BOTH.map((mode) => (one[mode] + other[mode]) / 2);
    return { middle, spread: Math.hypot(one[0] - other[0], one[1] - other[1]) };
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pressed.set(event.pointerId, position(event));
    travelled = pressed.size > 1 ? Infinity : 0;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pressed.has(event.pointerId)) return view.update(view.binsAt(position(event)));
    const before = grip();
    pressed.set(event.pointerId, position(event));
    const after = grip();
    travelled += Math.hypot(...BOTH.map((mode) => after.middle[mode] - before.middle[mode]));
    view.moveByHand(before.spread && after.spread ? after.spread / before.spread : 1, before.middle, after.middle);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!pressed.delete(event.pointerId) || travelled > TAP_SLACK) return;
    const bins = view.binsAt(position(event));
    if (bins) view.cursor = [...bins];
    view.update(bins);
  });
  canvas.addEventListener("pointercancel", (event) => {
    pressed.delete(event.pointerId);
    view.update();
  });
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && view.update());
  document.addEventListener("pointerdown", (event) => event.target !== canvas && view.pointed && view.update());
  canvas.addEventListener("dblclick", (event) => view.moveByHand(event.shiftKey ? 0.5 : 2, position(event)));
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    view.moveByHand(Math.exp(-clamp(event.deltaY, -40, 40) / 120), position(event));
  }, { passive: false });

  // One finger scrolls the page for as long as there are no rows to drag into view. Two never do.
  view.addEventListener("change", () => (canvas.style.touchAction = view.isZoomed(0) ? "none" : "pan-y"));
  canvas.addEventListener("touchmove", (event) => {
    if (event.touches.length > 1 && event.cancelable) event.preventDefault();
  }, { passive: false });
}
