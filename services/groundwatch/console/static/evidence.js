// One alarm's evidence, and what the operator says of it. Times are seconds from when it was raised.
import { $, MODES, act, call, get, make, setText, when } from "./shared.js";

const [FIRST_S, LAST_S, WIDTH, HEIGHT] = [-9, 6, 600, 64];
const x = (seconds) => (((seconds - FIRST_S) / (LAST_S - FIRST_S)) * WIDTH).toFixed(1);
let alarm, evidence;

export function openEvidence(chosen) {
  [alarm, evidence] = [chosen, undefined];
  $("views").replaceChildren();
  $("charts").replaceChildren();
  $("moment-row").hidden = $("no-evidence").hidden = $("evidence-notice").hidden = true;
  showAlarm();
  $("evidence").showModal();
  act(() => refreshEvidence([]));
}

export async function refreshEvidence(alarms) {
  if (!$("evidence").open) return;
  alarm = alarms.find((each) => each.alarm_id === alarm.alarm_id) ?? alarm;
  showAlarm();
  if (evidence?.complete) return;
  const asked = alarm.alarm_id;
  const fetched = await get(`alarms/${asked}/evidence`);
  if (asked !== alarm.alarm_id || (evidence && fetched && !fetched.complete)) return;
  const first = !evidence;
  evidence = fetched;
  $("no-evidence").hidden = Boolean(evidence);
  if (evidence) showEvidence(first);
}

function showAlarm() {
  setText($("evidence-title"), `${alarm.zone} at ${when(alarm.start_utc)}`);
  setText($("evidence-facts"), `${MODES[alarm.mode]} · score ${alarm.score.toFixed(2)} · model v${alarm.model_version}`);
  setText($("acknowledge"), alarm.acknowledged_utc ? `Seen by ${alarm.acknowledged_by ?? "you"}` : "Acknowledge");
  $("acknowledge").ariaPressed = Boolean(alarm.acknowledged_utc);
  $("person").ariaPressed = alarm.verdict === "person";
  $("false-alarm").ariaPressed = alarm.verdict === "false";
}

const moments = () => Object.values(evidence.views).reduce((most, each) => (each.length > most.length ? each : most), []);
const nearest = (views, seconds) => views.reduce((a, b) => (Math.abs(b[0] - seconds) < Math.abs(a[0] - seconds) ? b : a));

function showEvidence(first) {
  const charts = [evidence.trace.length && traceChart(evidence.trace), scoreChart(evidence.scores), axis()];
  $("charts").replaceChildren(...charts.filter(Boolean));
  $("moment-row").hidden = moments().length < 2;
  if (!moments().length) return;
  $("moment").max = moments().length - 1;
  if (first) $("moment").value = moments().indexOf(nearest(moments(), 0));
  showMoment();
}

function showMoment() {
  const seconds = moments()[$("moment").value][0];
  $("moment-time").value = `${seconds < 0 ? "−" : "+"}${Math.abs(seconds).toFixed(1)} s`;
  $("views").replaceChildren(...Object.entries(evidence.views).filter(([, views]) => views.length).map(([camera, views]) =>
    make("figure", {},
      make("img", { src: `data:image/jpeg;base64,${nearest(views, seconds)[1]}`, alt: `The zone as ${camera} saw it` }),
      make("figcaption", {}, `${camera}, with motion in orange`))));
  for (const cursor of document.querySelectorAll(".cursor")) cursor.setAttribute("d", `M${x(seconds)} 0V${HEIGHT}`);
}

function chart(title, ...shapes) {
  const box = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": title };
  const marks = [make("path", { class: "raised", d: `M${x(0)} 0V${HEIGHT}` }), make("path", { class: "cursor" })];
  return make("figure", {}, make("figcaption", {}, title), make("svg", box, ...shapes, ...marks));
}

function traceChart(rows) {
  const middle = rows.map(([, low, high]) => (low + high) / 2).sort((a, b) => a - b)[rows.length >> 1];
  const reach = Math.max(...rows.map(([, low, high]) => Math.max(high - middle, middle - low))) || 1;
  const y = (value) => (HEIGHT / 2 - ((value - middle) / reach) * (HEIGHT / 2 - 2)).toFixed(1);
  return chart("Geophone", make("path", { class: "trace", d: rows.map(([at, low, high]) => `M${x(at)} ${y(low)}V${y(high) - 0.6}`).join("") }));
}

function scoreChart(rows) {
  const d = rows.map(([at, score], i) => `${i ? "L" : "M"}${x(at)} ${(HEIGHT - 3 - score * (HEIGHT - 6)).toFixed(1)}`).join("");
  return chart("Score, from 0 to 1", make("path", { class: "half", d: `M0 ${HEIGHT / 2}H${WIDTH}` }), make("path", { class: "scores", d }));
}

const axis = () => make("div", { class: "axis muted" }, ...["−9 s", "−6 s", "−3 s", "Alarm", "+3 s", "+6 s"].map((text) => make("span", {}, text)));

function say(route, body, changes) {
  act(async () => {
    await call(`alarms/${alarm.alarm_id}/${route}`, body);
    alarm = { ...alarm, acknowledged_utc: alarm.acknowledged_utc ?? new Date().toISOString(), ...changes };
    showAlarm();
  });
}

$("moment").oninput = showMoment;
$("close-evidence").onclick = () => $("evidence").close();
$("acknowledge").onclick = () => say("acknowledgement", {}, {});
$("person").onclick = () => say("verdict", { person: true }, { verdict: "person" });
$("false-alarm").onclick = () => say("verdict", { person: false }, { verdict: "false" });
