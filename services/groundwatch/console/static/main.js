// Switches between the views, and keeps the one on show up to date.
import { refreshAlarms, setUpAlarms } from "./alarms.js";
import { refreshModels } from "./models.js";
import { setUpRegions, showStill } from "./regions.js";
import { $, get, setText, when } from "./shared.js";
import { showStatus } from "./status.js";

const view = () => (["#regions", "#models"].includes(location.hash) ? location.hash.slice(1) : "watch");
let layout, heardAt, timer, busy, again;

function showView() {
  for (const each of document.querySelectorAll(".view")) each.hidden = each.id !== view();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view()}` ? "page" : null;
  if (view() === "regions" && layout) showStill();
}

async function load() {
  if (!layout) {
    layout = await get("layout");
    setText($("site-name"), layout.name);
    setUpAlarms(layout);
    setUpRegions(layout);
    showView();
  }
  showStatus(await get("status"), layout);
  if (view() === "watch") await refreshAlarms();
  if (view() === "models") await refreshModels();
}

function showConnection(error) {
  document.body.classList.toggle("stale", Boolean(error));
  $("lost").hidden = !error;
  if (!error) return;
  const since = heardAt ? ` What you see is from ${when(heardAt)}.` : "";
  setText($("lost"), `Connection lost. New alarms will not appear here.${since} Trying again.`);
  setText($("summary"), "Not connected");
  $("summary").className = "pill bad";
  document.title = "Not connected · Groundwatch";
}

async function refresh() {
  if (busy) return void (again = true);
  clearTimeout(timer);
  [busy, again] = [true, false];
  try {
    await load();
    heardAt = Date.now();
    showConnection(null);
  } catch (error) {
    showConnection(error);
  }
  busy = false;
  timer = setTimeout(refresh, again ? 0 : 1000);
}

addEventListener("refresh", refresh);
addEventListener("hashchange", () => (showView(), refresh()));
document.addEventListener("visibilitychange", refresh);
addEventListener("submit", (event) => event.preventDefault());
showView();
refresh();
