// One rolling plot of a kind's panel.
import { html, number, set, svg, swatch } from "./dom.js";

const COLOURS = ["var(--ink)", "var(--blue)", "var(--amber)", "var(--green)", "var(--violet)"];
const [LEFT, RIGHT, TOP, BOTTOM] = [38, 6, 6, 17];

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((each) => (high - low) / (each * power) <= most + 1e-9);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(10));
}

export class Plot {
  constructor(panel, setup) {
    this.panel = panel;
    this.lines = Object.entries(panel.lines).map(([signal, label], i) => {
      const [value, colour] = [html("b"), COLOURS[i % COLOURS.length]];
      return { signal, colour, value, entry: html("span", {}, swatch(colour), label, value) };
    });
    this.limits = setup.limits.filter(([signal]) => signal in panel.lines).map(([, bound]) => bound);
    this.area = svg("svg", { role: "img", "aria-label": panel.title });
    const legend = html("div", { class: "legend" }, ...this.lines.map((line) => line.entry));
    this.node = html("figure", { class: "card" }, html("h2", {}, panel.title), legend, this.area);
  }

  // `spells` are stretches of time to shade. `size` is measured for all plots first, to lay out only once.
  draw(rows, [from, to], spells, { width, height }) {
    const { dots, band } = this.panel;
    const values = this.lines.flatMap((line) => rows.map((row) => row[line.signal])).filter((v) => v != null);
    // Single frames scatter widely, so they set the scale only until there is a line.
    const scattered = dots && !values.length ? rows.map((row) => row[dots[0]]).filter((v) => v != null) : [];
    const shown = [...values, ...scattered, ...this.limits];
    let [low, high] = shown.length ? [Math.min(...shown), Math.max(...shown)] : [0, 1];
    const margin = Math.max((band ? 0.4 : 0.12) * (high - low), 0.02 * Math.abs(high)) || 1;
    [low, high] = [low >= 0 ? Math.max(low - margin, 0) : low - margin, high + margin];
    const x = (t) => LEFT + ((Math.min(Math.max(t, from), to) - from) / (to - from)) * (width - LEFT - RIGHT);
    const y = (v) => TOP + ((high - Math.min(Math.max(v, low), high)) / (high - low)) * (height - TOP - BOTTOM);
    const point = (row, signal) => `${x(row.t_s).toFixed(1)},${y(row[signal]).toFixed(1)}`;
    const across = (v, style) => svg("path", { d: `M${LEFT},${y(v)}H${width - RIGHT}`, ...style });
    const stroke = { fill: "none", "stroke-linecap": "round", "stroke-linejoin": "round" };
    const colour = this.lines.at(-1).colour;

    const parts = spells.map(({ begins, ends, fill }) =>
      svg("rect", { x: x(begins), y: TOP, width: x(ends) - x(begins), height: height - TOP - BOTTOM, fill, opacity: 0.2 }));
    for (const v of ticks(low, high, 5)) {
      parts.push(across(v, { stroke: "var(--rule)" }), svg("text", { x: LEFT - 5, y: y(v) + 3.5, "text-anchor": "end" }, v));
    }
    for (const t of ticks(from, to, 6).filter((t) => x(t) < width - 20)) {
      parts.push(svg("text", { x: x(t), y: height - 4, "text-anchor": "middle" }, `${t} s`));
    }
    if (band) {
      const known = (row) => row?.[band[0]] != null && row[band[1]] != null;
      const d = rows.map((row, i) => known(row) && known(rows[i - 1])
        ? `M${point(rows[i - 1], band[0])} ${point(row, band[0])} ${point(row, band[1])} ${point(rows[i - 1], band[1])}Z`
        : "");
      parts.push(svg("path", { d: d.join(""), fill: colour, opacity: 0.15 }));
    }
    if (dots) {
      const fresh = rows.filter((row, i) => row[dots[0]] != null && row[dots[0]] !== rows[i - 1]?.[dots[0]]);
      const d = fresh.filter((row) => row[dots[0]] >= low && row[dots[0]] <= high).map((row) => `M${point(row, dots[0])}h0`);
      parts.push(svg("path", { d: d.join(""), ...stroke, stroke: colour, "stroke-width": 3, opacity: 0.5 }));
    }
    parts.push(...this.limits.map((v) => across(v, { stroke: "var(--red)", "stroke-dasharray": "4 3" })));
    for (const { signal, colour, value } of this.lines) {
      const d = rows.map((row, i) => (row[signal] == null ? "" : (rows[i - 1]?.[signal] == null ? "M" : "L") + point(row, signal)));
      parts.push(svg("path", { class: "line", d: d.join(""), ...stroke, stroke: colour, "stroke-width": 1.5 }));
      value.textContent = number(rows.at(-1)?.[signal]);
    }
    set(this.area, { viewBox: `0 0 ${width} ${height}` }).replaceChildren(...parts);
  }
}
