// The field from above, north up: the stack's map so far, the flight plan, and the drone.
import { key, number, set, svg } from "/dom.js";

const [WIDTH, HEIGHT] = [760, 430];
const [BARE, COVERED] = [[92, 48, 18], [255, 240, 175]];
const mix = (share) => BARE.map((low, i) => Math.round(low + share * (COVERED[i] - low)));

function picture(cover_pct) {
  const canvas = Object.assign(document.createElement("canvas"), { width: cover_pct[0].length, height: cover_pct.length });
  const pixels = cover_pct.toReversed().flat().flatMap((pct) => (pct == null ? [0, 0, 0, 0] : [...mix(pct / 100), 255]));
  canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), canvas.width), 0, 0);
  return canvas.toDataURL();
}

export function draw(root, { size_m, view, route }) {
  const [low, high] = [Math.min, Math.max].map((pick, end) =>
    [0, 1].map((axis) => route.reduce((most, place) => pick(most, place[axis]), end * size_m[axis])));
  const scale = Math.min((WIDTH - 40) / (high[0] - low[0]), (HEIGHT - 90) / (high[1] - low[1]));
  const x = (east_m) => WIDTH / 2 + scale * (east_m - (low[0] + high[0]) / 2);
  const y = (north_m) => HEIGHT / 2 - scale * (north_m - (low[1] + high[1]) / 2);
  const field = { x: x(0), y: y(size_m[1]), width: scale * size_m[0], height: scale * size_m[1] };
  const map = svg("image", { ...field, preserveAspectRatio: "none", "image-rendering": "pixelated" });
  const [placed, unplaced] = ["var(--blue)", "var(--red)"].map((stroke) => svg("path", { stroke, "stroke-width": 6, "stroke-linecap": "round" }));
  const footprint = svg("rect", { fill: "var(--blue)", "fill-opacity": 0.1, stroke: "var(--blue)", "stroke-width": 1.5 });
  const rotors = [[-8, -8], [8, -8], [-8, 8], [8, 8]].map(([cx, cy]) => svg("circle", { cx, cy, r: 5.5, fill: "var(--card)" }));
  const drone = svg("g", {}, footprint, svg("g", { stroke: "var(--ink)", "stroke-width": 2 }, svg("path", { d: "M-8,-8 8,8M8,-8 -8,8" }), ...rotors));
  const pose = svg("text", { x: WIDTH - 8, y: 18, "text-anchor": "end" });
  set(root, { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": "The map so far" }).append(
    svg("rect", { ...field, fill: "var(--wash)", stroke: "var(--quiet)" }),
    map,
    svg("polyline", { points: route.map(([e, n]) => `${x(e)},${y(n)}`).join(" "), fill: "none", stroke: "var(--quiet)", "stroke-dasharray": "5 4" }),
    placed, unplaced, drone, pose,
    svg("text", { x: 8, y: 18, class: "value" }, `Measured cover, ${size_m[0]} by ${size_m[1]} m, north up`),
    ...key(8, HEIGHT - 6, {
      "bare": `rgb(${mix(0)})`, "50 %": `rgb(${mix(0.5)})`, "100 % straw": `rgb(${mix(1)})`,
      "photo on the map": "var(--blue)", "photo not on it": "var(--red)",
    }));

  return (s, scene) => {
    drone.setAttribute("visibility", s.east_m == null ? "hidden" : "visible");
    if (s.east_m != null) {
      const [width, height] = view.map((side) => side * s.height_m * scale);
      set(footprint, { x: -width / 2, y: -height / 2, width, height });
      set(drone, { transform: `translate(${x(s.east_m)},${y(s.north_m)}) rotate(${s.heading_deg})` });
      pose.textContent = `${number(s.height_m)} m up`;
    }
    if (!scene) return;
    const href = picture(scene.cover_pct);
    if (href !== map.getAttribute("href")) set(map, { href });
    const dots = (wanted) => scene.photos.filter(([, , used]) => used === wanted).map(([e, n]) => `M${x(e)},${y(n)}h0`).join("");
    set(placed, { d: dots(true) });
    set(unplaced, { d: dots(false) });
  };
}
