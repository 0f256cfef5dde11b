// Small helpers for the page and the kinds' drawings. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function filled(node, attributes, children) {
  set(node, attributes).append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function swatch(colour) {
  const dot = html("i");
  dot.style.color = colour;
  return dot;
}

export function number(value) {
  if (value == null) return "–";
  const size = Math.abs(value);
  return Number(value).toFixed(Number.isInteger(+value) || size >= 100 ? 0 : size >= 10 ? 1 : 2);
}

// A row of coloured dots with their names, for a drawing's key.
export function key(x, y, colours) {
  return Object.entries(colours).flatMap(([name, fill]) => {
    const at = x;
    x += 26 + 7.2 * name.length;
    return [svg("circle", { cx: at + 5, cy: y - 4, r: 5, fill }), svg("text", { x: at + 14, y }, name)];
  });
}
