// The cleaning shoe from the side, front to the left. A flow is as wide as the root of its mass.
import { key, number, set, svg } from "/dom.js";

const [GRAIN, CHAFF, AIR, TAILINGS, LOSS] = ["#e0a21b", "#a89a80", "var(--blue)", "var(--violet)", "var(--red)"];
const STEEL = { fill: "none", stroke: "currentColor", "stroke-width": 2.5, "stroke-linecap": "round", "stroke-linejoin": "round" };
const SIEVES = [
  { device: "chaffer_front", name: "front chaffer", from: [205, 140], to: [365, 132], label: [285, 22] },
  { device: "chaffer_rear", name: "rear chaffer", from: [372, 132], to: [532, 124], label: [450, 22] },
  { device: "tail", name: "tail", from: [539, 123], to: [622, 111], label: [580, 22] },
  { device: "sieve", name: "lower sieve", from: [245, 222], to: [532, 208], label: [493, 242] },
];
const LOUVRE = 24;
const WIDEST_MM = 32;

export function draw(root, { rated_kg_s }) {
  set(root, { viewBox: "0 0 760 430", "aria-label": "The cleaning shoe" });
  const updates = [];
  const add = (node, parent = root) => parent.appendChild(node);
  // The truth where there is any, or else what was read back.
  const setting = (s, name) => s[name] ?? s[`measured_${name}`];
  const unit = (value, name) => (value == null ? "–" : `${number(value)} ${name}`);

  function part(device) {
    const group = add(svg("g", { class: "part", "data-device": device }));
    updates.push((s, faults) => group.classList.toggle("faulty", device in faults));
    return group;
  }

  function label([x, y], name, words, parent = root, anchor = "middle") {
    add(svg("text", { x, y, "text-anchor": anchor }, name), parent);
    const value = add(svg("text", { x, y: y + 18, class: "value", "text-anchor": anchor }), parent);
    updates.push((s) => (value.textContent = words(s)));
  }

  function flow(d, stroke, share) {
    const [bed, dots] = [0.28, 0.95].map((opacity, i) => add(svg("path", { d, stroke, opacity, class: i ? "flow moving" : "flow" })));
    updates.push((s) => {
      const width = Math.min(26 * Math.sqrt(Math.max(share(s) || 0, 0)), 30);
      set(bed, { "stroke-width": width });
      set(dots, { "stroke-width": width && Math.min(1.5 + width / 4, 6) });
    });
  }

  const tank_kg_s = (s) => s.tank_kg_s ?? s.measured_grain_flow_kg_s;
  const tailings_kg_s = (s) => (s.tailings_pct == null ? s.measured_tailings_kg_s : (s.tailings_pct / 100) * s.tank_kg_s);
  const grain = (part) => (s) => (part * tank_kg_s(s)) / rated_kg_s;
  const air = (s) => 0.03 * (setting(s, "fan_rpm") / 1150) ** 2 * (0.5 + setting(s, "damper_deg") / 45);

  add(svg("path", { d: "M40,66H640V205L612,322H556L520,282 432,326H372L232,292 176,308 40,250Z", fill: "var(--wash)" }));
  for (const d of ["M160,272C250,262 262,170 300,120S480,62 690,62", "M160,282C330,275 370,190 410,130S540,78 690,76", "M160,292C420,280 450,200 510,142S610,92 690,90"]) {
    flow(d, AIR, air);
  }
  flow("M250,118C400,104 560,92 690,104", CHAFF, (s) => (0.3 * (s.feed_kg_s - s.grain_kg_s)) / rated_kg_s);
  flow("M520,116 625,101Q668,100 684,150", LOSS, (s) => s.loss_kg_s / rated_kg_s);
  for (const d of ["M580,120V310", "M480,203 535,200Q580,205 580,310"]) flow(d, TAILINGS, (s) => tailings_kg_s(s) / 2 / rated_kg_s);
  flow("M580,310V372H690", TAILINGS, (s) => tailings_kg_s(s) / rated_kg_s);
  flow("M70,58Q72,104 120,108L190,116Q215,120 250,127", GRAIN, grain(1));
  flow("M250,127Q290,130 296,200T400,312", GRAIN, grain(0.6));
  flow("M250,127 390,122Q420,125 420,200T400,312", GRAIN, grain(0.4));
  flow("M400,312V372H200", GRAIN, grain(1));

  add(svg("path", { d: "M232,292 372,326A29,29 0 0 0 428,326L520,282 554,322A27,27 0 0 0 606,322L640,205", ...STEEL, color: "var(--quiet)", "stroke-width": 1.5 }));
  const shaker = part("shaker");
  add(svg("path", { d: "M48,112l22,9v-5l22,9v-5l22,9v-5l22,9v-5l22,9v-5l34,8M88,152h50m-6,-5l6,5 -6,5m-38,-10l-6,5 6,5", ...STEEL }), shaker);
  label([113, 174], "shaker", (s) => unit(setting(s, "shake_hz"), "Hz"), shaker);

  for (const { device, name, from, to, label: place } of SIEVES) {
    const group = part(device);
    add(svg("path", { d: `M${from} ${to}`, ...STEEL, "stroke-width": 1, opacity: 0.5 }), group);
    const louvres = add(svg("path", STEEL), group);
    const count = Math.round((to[0] - from[0]) / 20);
    updates.push((s) => {
      const rise = LOUVRE * Math.min((setting(s, `${device}_mm`) ?? 0) / WIDEST_MM, 0.95);
      const run = Math.sqrt(LOUVRE ** 2 - rise ** 2);
      const middle = (i) => from.map((each, axis) => each + ((i + 0.5) / count) * (to[axis] - each));
      set(louvres, { d: Array.from({ length: count }, (_, i) => `M${middle(i)}m${-run / 2},${rise / 2}l${run},${-rise}`).join("") });
    });
    label(place, name, (s) => unit(setting(s, `${device}_mm`), "mm"), group);
  }

  const fan = part("fan");
  add(svg("path", { d: "M172,258H142A50,50 0 1 0 98,320L176,308", ...STEEL, fill: "var(--card)" }), fan);
  const blades = add(svg("path", { d: "M0,-36Q12,-14 0,0T0,36M-36,0Q-14,-12 0,0T36,0", ...STEEL }), fan);
  updates.push((s) => set(blades, { transform: `translate(95,271) rotate(${(-s.t_s * setting(s, "fan_rpm")) / 40 || 0})` }));
  label([70, 340], "fan", (s) => unit(setting(s, "fan_rpm"), "rpm"), fan);
  const damper = part("damper");
  const flap = add(svg("path", { d: "M0,-22V22M-2,0h4", ...STEEL, "stroke-width": 4 }), damper);
  updates.push((s) => set(flap, { transform: `translate(180,283) rotate(${20 + (setting(s, "damper_deg") ?? 0)})` }));
  label([172, 330], "damper", (s) => unit(setting(s, "damper_deg"), "°").replace(" ", ""), damper);

  const gate = part("gate");
  add(svg("rect", { x: 290, y: 355, width: 34, height: 34, rx: 4, ...STEEL, fill: "var(--card)" }), gate);
  const sample = add(svg("rect", { x: 295, y: 360, width: 24, height: 24, rx: 2, fill: GRAIN }), gate);
  updates.push((s) => set(sample, { opacity: s.measured_gate_open > 0.5 ? 0.15 : 1 }));
  label([307, 405], "sampler", (s) => unit(s.measured_impurity_pct, "%"), gate);

  label([22, 22], "from the thresher", (s) => (s.grain_kg_s == null ? "" : unit(s.grain_kg_s, "kg/s grain")), root, "start");
  label([200, 405], "to the tank", (s) => unit(tank_kg_s(s), "kg/s"));
  label([700, 335], "to the return", (s) => unit(tailings_kg_s(s), "kg/s"));
  label([700, 175], "grain lost", (s) => (s.loss_pct == null ? unit(s.measured_loss_hits_s, "hits/s") : unit(s.loss_pct, "%")));
  root.append(...key(410, 423, { grain: GRAIN, chaff: CHAFF, air: AIR, tailings: TAILINGS, loss: LOSS }));

  return (signals, scene, faults) => updates.forEach((update) => update(signals, faults));
}
