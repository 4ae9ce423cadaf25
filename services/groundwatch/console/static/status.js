// The site at a glance: zones, sensors and the log.
import { $, MODES, act, call, make, pill, setText, showRows, when } from "./shared.js";

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const faulty = (source) => !["ok", "waiting"].includes(source.state);
const stateName = (state) => (state === "ok" ? "OK" : state[0].toUpperCase() + state.slice(1).replace("_", state === "re_aimed" ? "-" : " "));

export function showStatus(status, layout) {
  const [text, tone] = summary(status);
  setText($("summary"), text);
  $("summary").className = `pill ${tone}`;
  document.title = `${text} · ${layout.name}`;
  setText($("model-version"), `v${status.model_version}`);

  showRows($("zones"), status.zones.map(({ score, ...rest }) => rest), (zone) => zone.zone, zoneCard);
  status.zones.forEach(({ score }, i) => {
    const card = $("zones").children[i];
    card.querySelector(".bar div").style.width = `${100 * (score ?? 0)}%`;
    setText(card.querySelector(".score"), score === null ? "no score" : score.toFixed(2));
  });
  const sources = [...status.sources].sort((a, b) => faulty(b) - faulty(a));
  showRows($("sources"), sources, (source) => source.source, sourceRow);
  showRows($("log"), status.log, (event) => event.id, logRow);
  $("no-log").hidden = status.log.length > 0;
}

function summary({ zones, sources, scoring }) {
  const [alarms, blind, disarmed] = [(z) => z.alarm, (z) => !z.mode, (z) => !z.armed].map((is) => zones.filter(is).length);
  const faults = sources.filter(faulty).length;
  if (alarms) return [`Alarm in ${count(alarms, "zone")}`, "bad"];
  if (!scoring) return ["Nothing is being scored", "bad"];
  if (blind) return [`${count(blind, "zone")} blind`, "bad"];
  if (faults) return [count(faults, "sensor fault"), "warn"];
  return disarmed ? [`${count(disarmed, "zone")} disarmed`, ""] : ["All quiet", "good"];
}

function zoneCard({ zone, armed, by_hand, alarm, mode }) {
  const state = alarm ? pill("Person", "bad") : !mode ? pill("Blind", "warn") : !armed && pill("Disarmed");
  const verb = armed ? "Disarm" : "Arm";
  const toggle = () => act(() => call("arming", { zone, armed: !armed }));
  return make("li", { class: alarm ? "alarm" : "" },
    make("div", { class: "line" }, make("strong", {}, zone), state),
    make("div", { class: "line" }, make("div", { class: "bar" }, make("div")), make("span", { class: "score" })),
    make("div", { class: "line" },
      make("span", { class: "muted" }, MODES[mode] ?? "No usable sensor", by_hand && `, ${armed ? "armed" : "disarmed"} by hand`),
      make("button", { class: "small", "aria-label": `${verb} ${zone}`, onclick: toggle }, verb)));
}

function sourceRow(source) {
  const accept = () => act(() => call(`view?${new URLSearchParams({ camera: source.source })}`, {}));
  return make("li", {},
    make("div", { class: "grow" }, source.source,
      faulty(source) && make("p", { class: "muted" }, `Since ${when(source.time_utc)}: ${source.detail}`)),
    source.state === "re_aimed" && make("button", { class: "small", onclick: accept }, "Accept view"),
    pill(stateName(source.state), faulty(source) ? "warn" : source.state === "ok" ? "good" : ""));
}

function logRow(event) {
  const text = event.type === "health"
    ? `${event.source}: ${stateName(event.state)}`
    : `${event.zone} ${event.armed ? "armed" : "disarmed"} by ${event.by ?? "its schedule"}`;
  return make("li", {}, make("span", { class: "grow" }, text), make("time", { class: "muted" }, when(event.time_utc)));
}
