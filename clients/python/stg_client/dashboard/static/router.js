// Which view is shown. It stays out of the address, so no question enters the browser's history.

import { $, button, empty, fill } from "./dom.js";
import { draw } from "./graph.js";

export const views = {};
const trail = [];
let leaving = new AbortController();

/** A view returns its panel, the scene to draw if any, and what to do once both are shown. */
async function render(again) {
  const { name, argument } = trail.at(-1);
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const tab = views[name].tab ?? name;
  for (const each of $("tabs").children) each.ariaCurrent = each.textContent === tab;
  $("panel").ariaBusy = true;
  const view = await views[name](argument, signal).catch((error) => ({
    panel: empty("That did not work", error.message),
  }));
  if (signal.aborted) return;
  const open = new Set([...$("panel").querySelectorAll(".card[open]")].map((x) => x.dataset.id));
  const scrolled = $("panel").scrollTop;
  fill($("panel"), trail.length > 1 && button("← Back", back, ".link.back"), view.panel);
  if (again)
    for (const card of $("panel").querySelectorAll(".card")) card.open = open.has(card.dataset.id);
  $("panel").scrollTop = again ? scrolled : 0;
  $("panel").ariaBusy = false;
  fill($("waves"));
  draw(view.scene, again);
  view.shown?.(again);
}

function back() {
  trail.pop();
  return render(false);
}

export function visit(name, argument) {
  trail.push({ name, argument });
  return render(false);
}

export function start(name, argument) {
  trail.length = 0;
  return visit(name, argument);
}

export const refresh = (inPlace = true) => render(inPlace);

export const current = () => views[trail.at(-1).name];
