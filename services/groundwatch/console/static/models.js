// The model's history, and going back in it.
import { $, act, call, get, make, pill, showRows, when } from "./shared.js";

const pin = (number) => act(() => call("models", { number }));
$("unpin").onclick = () => pin(null);

export async function refreshModels() {
  const { versions, wanted, pinned } = await get("models");
  $("unpin").hidden = !pinned;
  const state = (number) => (number !== wanted ? (number < wanted ? "Roll back to" : "Go on to") : pinned ? "Pinned" : "Serving");
  showRows($("versions"), versions.map((each) => ({ ...each, state: state(each.number) })), (each) => each.number, row);
}

function row({ number, parent, reason, checks, created_utc, state }) {
  const measured = Object.entries(checks).sort().map(([name, value]) => `${name.replaceAll("_", " ")}: ${+value.toFixed(3)}`);
  return make("li", {},
    make("div", { class: "grow" },
      make("strong", {}, `v${number}`), ` ${reason}`,
      make("p", { class: "muted" }, when(created_utc), parent > 0 && `, from v${parent}`),
      measured.length > 0 && make("details", {}, make("summary", {}, "Checks"), make("pre", {}, measured.join("\n")))),
    ["Pinned", "Serving"].includes(state)
      ? pill(state, "good")
      : make("button", { class: "small", onclick: () => pin(number) }, `${state} v${number}`));
}
