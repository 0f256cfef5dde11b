// Asks for what is new a few times a second, and shows it.
import { Controls, endOf } from "./controls.js";
import { byId, html, number, swatch } from "./dom.js";
import { Plot } from "./plot.js";

const PLOTS_MS = 250;
const FRAME_MS = 200;
const RATE_MS = 3000;
const LOOP = {
  gate_interventions: "Safety gate interventions",
  frames_rejected: "Frames rejected",
  frames_dropped: "Frames dropped",
  frame_age_s: "Frame to result, s",
  missed_deadlines: "Missed deadlines",
};

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

async function get(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(30_000) });
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.json();
}

class Run {
  constructor(id, setup) {
    Object.assign(this, { id, setup, rows: [], paces: [], plotted_ms: -Infinity });
    document.title = `${setup.title} - harvest-hil live`;
    byId("title").textContent = setup.title;
    byId("facts").replaceChildren(
      ...Object.entries(setup.facts).map(([name, value]) => html("span", {}, `${name} `, html("b", {}, value))),
      setup.controls ? "" : html("span", {}, "view only"));
    byId("duration").textContent = setup.duration_s ? `of ${setup.duration_s} s` : "";
    Object.assign(byId("progress"), { hidden: !setup.duration_s, max: setup.duration_s ?? 1 });
    this.figures = Object.keys(setup.figures).map((signal) => [signal, html("b")]);
    byId("figures").replaceChildren(...this.figures.map(([signal, value]) =>
      html("div", { class: "card", title: signal }, html("span", {}, setup.figures[signal]), value)));
    byId("key").replaceChildren(...Object.entries(setup.key).map(([name, colour]) => html("span", {}, swatch(colour), name)));
    byId("overlay").parentNode.hidden = byId("key").hidden = !setup.pixels;
    byId("overlay").onchange = () => this.showFrame();
    this.paint({});
    this.plots = setup.panels.map((panel) => new Plot(panel, setup));
    byId("plots").replaceChildren(...this.plots.map((plot) => plot.node));
    this.controls = new Controls(setup);
    byId("drawing").replaceChildren();
    byId("machine").hidden = !setup.layout;
    byId("run").hidden = false;
  }

  async loadDrawing() {
    if (this.setup.layout) this.redraw = (await import(`/drawing.js?run=${this.id}`)).draw(byId("drawing"), this.setup.layout);
  }

  update(state) {
    const { columns, rows_kept } = this.setup;
    const fresh = state.rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i] == null ? null : +row[i]])));
    this.rows = [...this.rows, ...fresh].slice(-rows_kept);
    this.state = state;
    const signals = this.rows.at(-1) ?? {};
    const t_s = Math.max(state.t_s, signals.t_s ?? 0);
    byId("clock").textContent = `${t_s.toFixed(1)} s`;
    byId("progress").value = t_s;
    for (const [signal, value] of this.figures) value.textContent = number(signals[signal]);
    byId("warning").hidden = !state.warning;
    if (state.warning && byId("warning").textContent !== state.warning) byId("warning").textContent = state.warning;
    this.controls.update(signals, state);
    this.showHealth(signals, state.faults);
    this.redraw?.(signals, state.scene, state.faults ?? {});
    this.showFrame();
    if (state.over || performance.now() - this.plotted_ms >= PLOTS_MS) this.showPlots();
  }

  // Machine seconds to a wall second, lately.
  rate() {
    const now_ms = performance.now();
    this.paces = [...this.paces.filter(([ms]) => now_ms - ms < RATE_MS), [now_ms, this.state.t_s]];
    const [ms, t_s] = this.paces[0];
    return now_ms - ms > RATE_MS / 2 ? (1000 * (this.state.t_s - t_s)) / (now_ms - ms) : null;
  }

  showPlots() {
    const { rows_kept, row_s, duration_s } = this.setup;
    const last_s = this.rows.at(-1)?.t_s ?? 0;
    const span_s = Math.min(rows_kept * row_s, duration_s ?? Infinity, 60 * row_s * Math.ceil((last_s + row_s) / (60 * row_s)));
    const to_s = Math.max(last_s, span_s);
    const shade = (spells, fill) => (spells ?? [])
      .map((spell) => ({ begins: spell.at_s, ends: Math.min(endOf(spell), last_s), fill }))
      .filter(({ begins, ends }) => begins < ends && ends > to_s - span_s);
    const spells = [...shade(this.state.controls?.faults, "var(--fault)"), ...shade(this.state.controls?.manual, "var(--held)")];
    const rows = this.rows.filter((row) => row.t_s >= to_s - span_s);
    const sizes = this.plots.map((plot) => plot.area.getBoundingClientRect());
    this.plots.forEach((plot, i) => plot.draw(rows, [to_s - span_s, to_s], spells, sizes[i]));
    this.plotted_ms = performance.now();
  }

  showHealth(signals, faults) {
    const names = new Set([...this.setup.devices, ...Object.keys(faults ?? {})]);
    byId("health").replaceChildren(...[...names].map((name) => faults?.[name]
      ? html("li", { class: "faulty" }, html("i"), `${name}: ${faults[name]}`)
      : html("li", { class: faults ? "" : "unknown" }, html("i"), name)));
    byId("loop").replaceChildren(...Object.entries(LOOP).filter(([signal]) => signal in signals)
      .flatMap(([signal, words]) => [html("dt", {}, words), html("dd", {}, number(signals[signal]))]));
  }

  // One at a time, since each costs the computer an overlay.
  async showFrame() {
    const wanted = `/frame?number=${this.state.frame}&overlay=${+byId("overlay").checked}`;
    if (this.state.frame == null || this.state.over || this.fetching || wanted === this.framed) return;
    this.fetching = true;
    const frame = await get(wanted).catch(() => null);
    if (frame && run === this) {
      this.framed = wanted;
      this.paint(frame);
    }
    await sleep(FRAME_MS);
    this.fetching = false;
  }

  paint({ image, caption, t_s }) {
    if (image) byId("frame").src = image;
    byId("frame").hidden = !image;
    byId("no-frame").textContent = image ? "" : this.setup.pixels ? "No frame yet." : "This camera gives no pixels. Use --camera pixels to see frames.";
    byId("caption").textContent = caption ? `At ${t_s.toFixed(1)} s: ${caption}` : "";
  }
}

function showStatus(kind, words = kind) {
  Object.assign(byId("status"), { className: `pill ${kind}`, textContent: words });
  document.body.classList.toggle("live", kind === "running");
  byId("run").classList.toggle("stale", kind === "lost");
  for (const orders of document.querySelectorAll(".orders")) orders.disabled = kind === "lost" || kind === "finished";
}

function showNotes(notes) {
  if (JSON.stringify(notes) === noted) return;
  noted = JSON.stringify(notes);
  byId("notes").replaceChildren(...notes.map(({ text, verdict }) =>
    html("p", {}, verdict ? html("span", { class: `pill ${verdict}` }, verdict.replace("_", " ")) : "", text)).reverse());
}

let run, noted;
addEventListener("resize", () => run?.state && run.showPlots());
for (;;) {
  const state = await get(`/state?run=${run?.id ?? 0}&after=${run?.rows.at(-1)?.t_s ?? -1}`).catch(() => null);
  if (!state) {
    showStatus("lost", "no connection: these values are old");
    await sleep(1000);
    continue;
  }
  if (state.setup) {
    run = new Run(state.run, state.setup);
    await run.loadDrawing();
  }
  showNotes(state.notes);
  if (state.run) run.update(state);
  if (state.over) {
    showStatus("finished");
    break;
  }
  if (!state.run) showStatus("", "waiting for a run");
  else if (state.controls?.paused) {
    run.paces = [];
    showStatus("paused");
  } else if (!state.faults) showStatus("", "starting");
  else {
    const rate = run.rate();
    if (rate === 0 && !state.controls) showStatus("lost", "the stack is not stepping: these values are old");
    else showStatus("running", rate && state.controls ? `running at ${rate.toFixed(rate < 10 ? 1 : 0)}×` : "running");
  }
  await sleep(run?.setup.row_s < 1 ? 80 : 200);
}
