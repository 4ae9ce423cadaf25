// Draws a zone's region and masks on a camera's still, and writes them as YAML.
import { $, act, call, make } from "./shared.js";

const [form, canvas] = [$("drawing"), $("canvas")];
const zones = new Map();
let cameras, still;

const camera = () => cameras.find(({ name }) => name === form.camera.value);
const named = (object) => new Map(Object.entries(object));
const zoneName = () => form.zone.value.trim() || "new-zone";

function zone() {
  if (!zones.has(zoneName())) zones.set(zoneName(), { regions: new Map(), masks: new Map() });
  return zones.get(zoneName());
}

const region = () => zone().regions.get(camera().name);
const masks = () => zone().masks.get(camera().name) ?? [];

export function setUpRegions(layout) {
  cameras = layout.cameras;
  for (const each of layout.zones) zones.set(each.name, { ...each, regions: named(each.regions), masks: named(each.masks) });
  $("zone-names").append(...layout.zones.map(({ name }) => make("option", { value: name })));
  form.camera.append(...cameras.map(({ name }) => make("option", { value: name }, name)));
  form.zone.value = layout.zones[0].name;
  if (!cameras.length) return;
  form.zone.oninput = showAll;
  form.camera.onchange = showStill;
  $("add-box").onclick = () => (add([0, 0, camera().width >> 1, camera().height >> 1]), showAll());
  $("copy").onclick = () => act(() => navigator.clipboard.writeText($("yaml").textContent));
  canvas.onpointerdown = drag;
}

export async function showStill() {
  let note = cameras.length ? "" : "The site file lists no camera.";
  if (cameras.length) {
    URL.revokeObjectURL(still);
    still = "";
    try {
      still = URL.createObjectURL(await (await call(`still?${new URLSearchParams({ camera: camera().name })}`)).blob());
    } catch (error) {
      note = `There is no picture to draw on: ${error.message}.`;
    }
    showAll();
  }
  $("canvas-note").textContent = note;
  $("canvas-note").hidden = !note;
}

// A mask means nothing without a region, so the first box is always the region.
function add(box) {
  if (form.tool.value === "region" || !region()) zone().regions.set(camera().name, box);
  else zone().masks.set(camera().name, [...masks(), box]);
  return box;
}

function remove(box) {
  zone().masks.set(camera().name, box === region() ? [] : masks().filter((each) => each !== box));
  if (box === region()) zone().regions.delete(camera().name);
  showAll();
}

function fit(box) {
  [camera().width, camera().height].forEach((size, i) => {
    box[i] = Math.min(Math.max(Math.round(box[i]) || 0, 0), size - 1);
    box[i + 2] = Math.min(Math.max(Math.round(box[i + 2]) || 1, 1), size - box[i]);
  });
}

function drag(down) {
  const at = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM().inverse());
    return [Math.max(point.x, 0), Math.max(point.y, 0)];
  };
  const [x0, y0] = at(down);
  let box;
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = (event) => {
    if (!box && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 5) return;
    const [x1, y1] = at(event);
    box ??= add([]);
    box.splice(0, 4, Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0));
    fit(box);
    showBoxes();
  };
  canvas.onlostpointercapture = () => ((canvas.onpointermove = null), showAll());
}

function showAll() {
  const { width, height } = camera();
  canvas.setAttribute("viewBox", `0 0 ${width} ${height}`);
  canvas.replaceChildren(make("image", { href: still ?? "", width, height, preserveAspectRatio: "none" }));
  $("boxes").replaceChildren(...(region() ? [region(), ...masks()] : []).map(boxRow));
  showBoxes();
}

function showBoxes() {
  const rect = (kind) => ([x, y, width, height]) => make("rect", { class: kind, x, y, width, height });
  for (const old of canvas.querySelectorAll("rect")) old.remove();
  const others = [...zones.values()].filter((each) => each !== zone()).map((each) => each.regions.get(camera().name));
  canvas.append(...others.filter(Boolean).map(rect("other")), ...[region()].filter(Boolean).map(rect("region")), ...masks().map(rect("mask")));
  $("yaml").textContent = yaml();
}

function boxRow(box, index) {
  const title = index ? `Mask ${index}` : "Region";
  const inputs = ["x", "y", "width", "height"].map((name, i) => {
    const onchange = ({ target }) => {
      box[i] = target.valueAsNumber;
      fit(box);
      inputs.forEach((label, j) => (label.lastChild.value = box[j]));
      showBoxes();
    };
    return make("label", {}, name, make("input", { type: "number", value: box[i], "aria-label": `${title} ${name}`, onchange }));
  });
  return make("li", {}, make("strong", { class: "grow" }, title), ...inputs,
    make("button", { class: "small", "aria-label": `Remove ${title}`, onclick: () => remove(box) }, "Remove"));
}

// JSON's quoting is valid YAML.
function yaml() {
  const text = (name) => (/^[A-Za-z][\w-]*$/.test(name) ? name : JSON.stringify(name));
  const list = (items) => `[${items.map((each) => (Array.isArray(each) ? list(each) : each)).join(", ")}]`;
  const { geophone, sensitivity = "normal", armed } = zone();
  const lines = [`  ${text(zoneName())}:`];
  if (geophone) lines.push(`    geophone: ${text(geophone)}`);
  for (const key of ["regions", "masks"]) {
    const entries = [...zone()[key]].filter(([, value]) => value.length);
    if (entries.length) lines.push(`    ${key}:`, ...entries.map(([name, value]) => `      ${text(name)}: ${list(value)}`));
  }
  if (sensitivity !== "normal") lines.push(`    sensitivity: ${sensitivity}`);
  if (armed) lines.push(`    armed: ${list(armed.map((span) => JSON.stringify(span)))}`);
  return `${lines.join("\n")}\n`;
}
