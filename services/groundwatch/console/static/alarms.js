// The list of alarms, with its filters and export.
import { openEvidence, refreshEvidence } from "./evidence.js";
import { $, MODES, act, call, get, make, pill, showRows, when } from "./shared.js";

// Where each page of older alarms begins.
let pages = [];
let shown = [];

export function setUpAlarms(layout) {
  $("filters").zone.append(...layout.zones.map(({ name }) => make("option", { value: name }, name)));
  $("filters").onchange = () => act(() => (pages = []));
  $("older").onclick = () => act(() => pages.push(shown.at(-1).place));
  $("newer").onclick = () => act(() => pages.pop());
  $("export").onclick = () => act(async () => {
    const href = URL.createObjectURL(await (await call(`alarms.csv?${query()}`, null, 120_000)).blob());
    make("a", { href, download: "alarms.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

function query(before = "") {
  const { zone, show, from, to } = Object.fromEntries(new FormData($("filters")));
  const ms = (day, time) => Math.min(Math.max(Date.parse(`${day}T${time}`) || 0, 0), 2 ** 42);
  return new URLSearchParams({ zone, show, since_ms: ms(from, "00:00"), until_ms: ms(to, "24:00"), before });
}

export async function refreshAlarms() {
  const page = await get(`alarms?${query(pages.at(-1))}`);
  shown = page.alarms;
  showRows($("alarms"), shown, (alarm) => alarm.alarm_id, row);
  $("no-alarms").hidden = shown.length > 0;
  $("older").hidden = !page.more;
  $("newer").hidden = !pages.length;
  await refreshEvidence(shown);
}

function row(alarm) {
  const seconds = Math.round((Date.parse(alarm.end_utc) - Date.parse(alarm.start_utc)) / 1000);
  const state = { person: pill("Person", "warn"), false: pill("False alarm") }[alarm.verdict]
    ?? (alarm.acknowledged_utc ? pill("Seen") : pill("New", "bad"));
  const facts = [alarm.active ? "Going on" : `${seconds} s`, MODES[alarm.mode], alarm.late && "from late data"];
  return make("li", {}, make("button", { class: "row", onclick: () => openEvidence(alarm) },
    make("span", { class: "grow" }, make("strong", {}, alarm.zone), make("span", { class: "muted under" }, facts.filter(Boolean).join(" · "))),
    make("time", {}, when(alarm.start_utc)),
    state));
}
