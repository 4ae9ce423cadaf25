// Calls to the server, and building elements. Text only ever goes in as text nodes.

export const $ = (id) => document.getElementById(id);

export async function call(path, body, timeoutMs = 5000) {
  const response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), {
    method: body ? "POST" : "GET",
    headers: { "X-Groundwatch": "1" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path) => (await call(path)).json();

// Runs what a button does, says so if it fails, and has the page catch up.
export async function act(work) {
  const notice = $($("evidence").open ? "evidence-notice" : "notice");
  try {
    await work();
    notice.hidden = true;
  } catch (error) {
    notice.textContent = `That was not done: ${error.message}`;
    notice.hidden = false;
  }
  dispatchEvent(new Event("refresh"));
}

const SVG_TAGS = new Set(["svg", "path", "rect", "line", "text", "image"]);

export function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

// Rebuilds only the rows that changed, and keeps the keyboard's focus on its row.
export function showRows(list, items, keyOf, build) {
  const old = new Map([...list.children].map((row) => [row.key, row]));
  const focused = [...list.children].find((row) => row.contains(document.activeElement));
  const rows = items.map((item) => {
    const [key, content] = [keyOf(item), JSON.stringify(item)];
    return old.get(key)?.shows === content ? old.get(key) : Object.assign(build(item), { key, shows: content });
  });
  const kept = new Set(rows);
  for (const row of old.values()) if (!kept.has(row)) row.remove();
  rows.forEach((row, i) => list.children[i] === row || list.insertBefore(row, list.children[i] ?? null));
  if (focused && !focused.isConnected) rows.find((row) => row.key === focused.key)?.querySelector("button")?.focus();
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const pill = (text, tone = "") => make("span", { class: `pill ${tone}` }, text);

export function when(utc) {
  const moment = new Date(utc);
  const today = moment.toDateString() === new Date().toDateString();
  return moment.toLocaleString([], { dateStyle: today ? undefined : "medium", timeStyle: "medium" });
}

export const MODES = { fused: "Geophone and camera", seismic: "Geophone only", visual: "Camera only" };
