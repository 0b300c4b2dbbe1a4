// Follows the agent: lists what happens, and keeps the other views current.

import { Locked, memoriesWithIds, stream } from "./api.js";
import { recentScene } from "./browse.js";
import { $, count, empty, fill, h, shorten, word } from "./dom.js";
import { pulse } from "./graph.js";
import { current, refresh } from "./router.js";
import { Scene } from "./scene.js";

const MAX_ENTRIES = 100;
const MAX_DRAWN = 40;
const MAX_PER_EVENT = 8;
const SETTLE_MS = 700; // A burst of events costs one redraw.
const RECONNECT_MS = 2000;

const feed = h("ol.feed");
let entries = [];
let timer;
let stale = false;
let erased = false;

function show() {
  const row = ({ what, text, time }) =>
    h("li", h(`span.badge.${what}`, what), h("span.text", shorten(text, 200)), h("time", time));
  fill(
    feed,
    entries.map(row),
    !entries.length &&
      empty("Listening", "What the agent writes, recalls and lets fade appears here."),
  );
}

async function settle() {
  // Erased text leaves the page at once. Other changes wait while a date is being typed.
  const due = erased || (stale && current().live && !$("panel").querySelector("input:focus"));
  stale = erased = false;
  show();
  if (due) await refresh();
  timer = stale ? setTimeout(settle, SETTLE_MS) : undefined;
}

function record(events, total) {
  const time = new Date().toLocaleTimeString();
  const shown = events.slice(0, MAX_PER_EVENT);
  if (total > shown.length)
    shown.push({ what: "more", text: count(total - shown.length, "other") });
  entries = [...shown.map((each) => ({ ...each, time })), ...entries].slice(0, MAX_ENTRIES);
}

function changed({ items }) {
  const gone = items.filter((each) => each.effect === "EFFECT_ERASED");
  if (gone.length) {
    // Any earlier entry may name something that went with them.
    entries = [];
    erased = true;
    record([{ what: "erased", text: count(gone.length, "item") }], 1);
  }
  const kept = items.filter((each) => each.memory);
  record(
    kept.map((each) => ({ id: each.id, what: word(each.effect), text: each.memory.text })),
    items.length - gone.length,
  );
  stale = true;
}

function activated({ activations, missed }) {
  record(
    activations.map((each) => ({ id: each.id, what: word(each.cause), text: each.text })),
    activations.length + Number(missed),
  );
  pulse(activations.filter((each) => each.cause !== "CAUSE_FADED").map((each) => each.id));
  stale ||= current() === activity;
  show();
}

export async function follow(resumed = false) {
  const status = (text) => (fill($("live"), text).className = text.toLowerCase());
  try {
    for await (const event of stream("Watch", { changes: true, activations: true })) {
      status("Live");
      if (resumed) {
        // Something may have been erased meanwhile.
        [entries, erased, stale, resumed] = [[], true, true, false];
      }
      if (event.change) changed(event.change);
      if (event.activations) activated(event.activations);
      if (stale) timer ??= setTimeout(settle, SETTLE_MS);
    }
  } catch (error) {
    if (error instanceof Locked) return status("Offline");
  }
  status("Offline");
  setTimeout(follow, RECONNECT_MS, true);
}

export async function activity() {
  show();
  const ids = entries.map((each) => each.id).filter(Boolean);
  const touched = await memoriesWithIds([...new Set(ids)].slice(0, MAX_DRAWN));
  const scene = touched.length ? new Scene(touched).coloured() : recentScene();
  return { scene: await scene, panel: feed, shown: () => pulse(ids.slice(0, MAX_PER_EVENT)) };
}
activity.live = true;
