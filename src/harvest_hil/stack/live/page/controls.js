// The pace, the settings and the faults. Without `setup.controls` the settings are only shown.
import { byId, html, number } from "./dom.js";

const SPEEDS = [0.25, 1, 5, 20, "max"];
const BY = {
  offset: "added to the value, in its unit; for the camera, to its brightness of 1",
  slow: "times slower; for a sensor or the camera, seconds between updates",
  delayed: "seconds late",
  intermittent: "the share of the seconds in which it is silent",
  dust: "from 0, a clean window, to 1",
  blur: "Gaussian sigma, in pixels",
  lost_bytes: "the share of the link's bytes",
  flipped_bytes: "the share of the link's bytes",
};
const REFUSAL_MS = 8000;
let refusalTimer;

export const endOf = (spell) => (spell.for_s == null ? Infinity : spell.at_s + spell.for_s);

async function order(verb, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const { error } = await fetch(`/${verb}`, request).then((reply) => reply.json(), () => ({ error: "harvest-hil did not answer" }));
  Object.assign(byId("refusal"), { hidden: !error, textContent: error ?? "" });
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => (byId("refusal").hidden = true), REFUSAL_MS);
}

function button(text, attributes, onclick) {
  return Object.assign(html("button", { type: "button", ...attributes }, text), { onclick });
}

class Setting {
  constructor(device, spec, movable) {
    Object.assign(this, { device, spec, read: html("output"), inputs: [] });
    const named = { "aria-label": spec.signal };
    if (spec.switches) {
      const box = (_, bit) => html("input", { type: "checkbox", "aria-label": `${spec.signal} ${bit + 1}` });
      this.inputs = Array.from({ length: Math.round(Math.log2(spec.high + 1)) }, box);
    } else {
      const step = 10 ** Math.floor(Math.log10((spec.high - spec.low) / 20));
      this.inputs = [html("input", { type: "range", min: spec.low, max: spec.high, step, ...named })];
    }
    for (const input of this.inputs) {
      input.disabled = !movable;
      input.onpointerdown = input.oninput = () => (this.touched = true);
      input.onpointerup = input.onblur = () => (this.touched = false);
      input.onchange = async () => {
        this.touched = true;
        await order("hold", { device, value: this.chosen() });
        setTimeout(() => (this.touched = input.matches(":active")), 300);
      };
    }
    this.mode = button("auto", { "aria-label": `${spec.signal} by hand` }, () =>
      this.hold ? order("release", { device }) : order("hold", { device, value: this.commanded ?? spec.start }));
    this.mode.hidden = !movable;
    this.node = html("div", { class: this.inputs.length > 1 ? "setting bank" : "setting" }, html("span", {}, spec.signal), html("span", {}, ...this.inputs), this.read, this.mode);
  }

  chosen() {
    if (!this.spec.switches) return this.inputs[0].valueAsNumber;
    return this.inputs.reduce((sum, box, bit) => sum + box.checked * 2 ** bit, 0);
  }

  update(signals, holds, soon_s) {
    const { device, spec } = this;
    this.commanded = signals[`commanded_${spec.signal}`];
    this.hold = holds.findLast((each) => each.device === device && each.at_s <= soon_s && soon_s < endOf(each));
    this.node.classList.toggle("held", !!this.hold);
    this.mode.textContent = this.hold ? "hand" : "auto";
    this.mode.title = this.hold ? `Held at ${this.hold.value}. Click to give it back.` : "Click to hold it here.";
    const position = signals.t_s ? signals[`measured_${spec.signal}`] : spec.start;
    this.read.textContent = number(this.touched ? this.chosen() : this.hold?.value ?? position);
    if (this.touched) return;
    const value = this.hold?.value ?? this.commanded ?? spec.start;
    if (spec.switches) this.inputs.forEach((box, bit) => (box.checked = Math.floor(value / 2 ** bit) % 2 === 1));
    else this.inputs[0].value = value;
  }
}

export class Controls {
  constructor(setup) {
    this.row_s = setup.row_s;
    this.settings = Object.entries(setup.actuators).map(([device, spec]) => new Setting(device, spec, !!setup.controls));
    byId("settings").replaceChildren(...this.settings.map((setting) => setting.node));
    byId("settings-card").hidden = !this.settings.length;
    byId("pace").hidden = byId("faults-card").hidden = !setup.controls;
    if (!setup.controls) return;
    this.speeds = SPEEDS.map((speed) => button(speed === "max" ? speed : `${speed}×`, {}, () => order("pace", { speed })));
    byId("speeds").replaceChildren(...this.speeds);
    byId("pause").onclick = () => order("pace", { paused: !this.paused });
    byId("save").onclick = () => order("save");
    this.offerFaults(setup.controls);
  }

  offerFaults({ modes, by: meanings }) {
    const form = byId("inject");
    const { device, mode, by, for_s } = form.elements;
    const offer = (select, names) => {
      select.replaceChildren(...names.map((name) => html("option", {}, name)));
      select.onchange();
    };
    mode.onchange = () => {
      const [usual, min, max] = meanings[mode.value] ?? [];
      Object.assign(by, { disabled: !meanings[mode.value], required: true, value: usual ?? "", min: min ?? "", max: max ?? "" });
      byId("by").textContent = BY[mode.value] ? `By: ${BY[mode.value]}` : "";
    };
    device.onchange = () => offer(mode, modes[device.value]);
    offer(device, Object.keys(modes));
    form.onsubmit = (event) => {
      event.preventDefault();
      const given = (input) => (input.disabled || input.value === "" ? null : input.valueAsNumber);
      order("fault", { device: device.value, mode: mode.value, by: given(by), for_s: given(for_s) });
    };
  }

  update(signals, state) {
    const { t_s, controls } = state;
    // What is done now acts at the next row.
    const soon_s = (Math.floor(t_s / this.row_s + 1e-6) + 1 + 1e-6) * this.row_s;
    for (const setting of this.settings) setting.update(signals, controls?.manual ?? [], soon_s);
    if (!controls) return;
    this.paused = controls.paused;
    byId("pause").textContent = controls.paused ? "Resume" : "Pause";
    this.speeds.forEach((each, i) => each.setAttribute("aria-pressed", SPEEDS[i] === controls.speed));
    byId("saved").hidden = !controls.saved || state.over;
    const command = byId("saved").querySelector("code");
    if (command.textContent !== controls.saved) command.textContent = controls.saved;

    const active = controls.faults.map((fault) => fault.at_s <= t_s && soon_s < endOf(fault));
    const listed = JSON.stringify([controls.faults, active]);
    if (listed === this.listed) return;
    this.listed = listed;
    byId("faults").replaceChildren(...controls.faults.map((fault, i) => {
      const when = fault.for_s == null ? `from ${fault.at_s} s` : `${fault.at_s} to ${+endOf(fault).toFixed(6)} s`;
      const words = `${fault.device} ${fault.mode}${fault.by == null ? "" : ` by ${fault.by}`}, ${when}`;
      return active[i] ? html("p", { class: "active" }, words, button("End", {}, () => order("end", { fault: i }))) : html("p", {}, words);
    }).reverse());
  }
}
