// The scripts are joined into one module, in the order that page.py gives.
// Users' text reaches the page only as textContent or as canvas text.

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

function element(name, text = "", properties = {}) {
  return Object.assign(document.createElement(name), { textContent: text }, properties);
}
