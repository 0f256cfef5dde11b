// The row from above. The robot stands still, facing right, and the ground passes under it.
import { key, set, svg } from "/dom.js";

const [WIDTH, HEIGHT] = [760, 430];
const PLANTS = { "maize": "var(--green)", "grass": "var(--blue)", "broadleaf": "#d6389f" };
const TOOLS = { grass_valves: PLANTS.grass, broadleaf_valves: PLANTS.broadleaf, hoe: "#8a6a4a" };

export function draw(root, { span_m, view_m, boom, hoe }) {
  const scale = Math.min(WIDTH / (span_m[1] - span_m[0]), (HEIGHT - 90) / view_m[0]);
  const x = (ahead_m) => WIDTH / 2 + scale * (ahead_m - (span_m[0] + span_m[1]) / 2);
  const y = (left_m) => HEIGHT / 2 - scale * left_m;
  const [top, bottom] = [y(view_m[0] / 2), y(-view_m[0] / 2)];
  const area = { x: x(span_m[0]), y: top, width: x(span_m[1]) - x(span_m[0]), height: bottom - top };
  const ground = svg("svg", { ...area, viewBox: Object.values(area).join(" ") });
  const named = (ahead_m, at, words) => svg("text", { x: x(ahead_m), y: at, "text-anchor": "middle", class: "value" }, words);
  const steel = { stroke: "currentColor", "stroke-width": 2, fill: "var(--card)" };
  const part = (...children) => svg("g", { class: "part" }, ...children);

  const reach_m = boom.nozzles_m.at(-1) + boom.footprint_m[0] / 2;
  const blade = svg("path", { d: `M${x(-hoe.behind_m) - 9},${y(hoe.width_m / 2)}L${x(-hoe.behind_m) + 9},${y(0)} ${x(-hoe.behind_m) - 9},${y(-hoe.width_m / 2)}Z`, ...steel });
  const nozzles = {};
  const parts = {
    camera: part(
      svg("rect", { x: x(-view_m[1] / 2), y: top, width: scale * view_m[1], height: bottom - top, ...steel, fill: "none", "stroke-width": 1, "stroke-dasharray": "6 4" }),
      named(0, top - 8, "camera")),
    hoe: part(blade, named(-hoe.behind_m, bottom + 18, "hoe")),
  };
  ["grass_valves", "broadleaf_valves"].forEach((bank, i) => {
    const cx = x(-boom.behind_m) + (i ? -7 : 7);
    nozzles[bank] = boom.nozzles_m.map((right_m) => svg("circle", { cx, cy: y(-right_m), r: 5.5, ...steel }));
    parts[bank] = part(svg("path", { d: `M${cx},${y(reach_m)}V${y(-reach_m)}`, ...steel }), ...nozzles[bank]);
  });
  const robot = svg("g", {}, ...Object.values(parts), named(-boom.behind_m, top - 8, "booms"));
  set(root, { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": "The robot on its row" }).append(
    svg("rect", { ...area, fill: "var(--wash)" }), ground, robot,
    ...key(8, HEIGHT - 4, PLANTS),
    svg("text", { x: WIDTH - 8, y: HEIGHT - 4, "text-anchor": "end" }, "Bands are spray or the hoe's path. A cross was hit."));

  function plant([ahead_m, left_m, radius_m, label, hit, number]) {
    const [r, colour] = [Math.max(scale * radius_m, 4), Object.values(PLANTS)[label]];
    const count = [4, 3, 6][label];
    const leaves = Array.from({ length: count }, (_, i) =>
      svg("ellipse", { cx: r / 2, rx: r / 2, ry: r * [0.11, 0.1, 0.24][label], transform: `rotate(${137 * number + (360 * i) / count})` }));
    const cross = svg("path", { d: "M-5,-5 5,5M5,-5 -5,5", stroke: label ? "var(--ink)" : "var(--red)", "stroke-width": label ? 1.5 : 4 });
    return svg("g", { transform: `translate(${x(ahead_m)},${y(left_m)})`, fill: colour }, ...leaves, hit ? cross : "");
  }

  return (s, scene, faults) => {
    for (const [device, node] of Object.entries(parts)) node.classList.toggle("faulty", device in faults);
    set(blade, { fill: s.hoe_mm > hoe.soil_mm ? TOOLS.hoe : "var(--card)" });
    if (!scene) return;
    set(robot, { transform: `translate(0,${-scale * scene.left_m})` });
    for (const [bank, circles] of Object.entries(nozzles)) {
      circles.forEach((circle, bit) => set(circle, { fill: Math.floor(scene.flowing[bank] / 2 ** bit) % 2 ? TOOLS[bank] : "var(--card)" }));
    }
    const bands = Object.entries(TOOLS).map(([tool, stroke]) => svg("path", {
      d: scene.marks.filter(([each]) => each === tool).map(([, from_m, to_m, left_m]) => `M${x(from_m)},${y(left_m)}H${x(to_m)}`).join(""),
      stroke, opacity: 0.35, "stroke-width": scale * (tool === "hoe" ? hoe.width_m : boom.footprint_m[0]),
    }));
    ground.replaceChildren(...bands, ...scene.plants.map(plant));
  };
}
