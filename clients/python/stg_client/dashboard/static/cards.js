// One memory in a list. Opened, it shows why it came back, its fields, its history and its actions.

import { call } from "./api.js";
import { button, day, fill, fullName, h, section, shorten, word } from "./dom.js";
import { correct, forget, pin } from "./edits.js";
import { point } from "./graph.js";
import { visit } from "./router.js";

const SMALLEST_SHARE = 0.0005; // Less would print as 0.
const MAX_SUMMARY_CHARS = 400;
const MAX_HISTORY = 50;

export const conceptLink = (concept) =>
  button(fullName(concept), () => visit("Concept", concept.id), ".chip");

export function wording(memory) {
  if (memory.kind !== "KIND_FACT") return shorten(memory.text, MAX_SUMMARY_CHARS);
  const { source, relation, target } = memory;
  return [
    h("b", fullName(source)),
    " ",
    h("span.relation", relation || "→"),
    " ",
    h("b", fullName(target)),
  ];
}

function share(label, amount, score, detail) {
  const bar = h("meter", {
    max: score,
    value: Math.abs(amount),
    className: amount < 0 ? "less" : "",
  });
  const figure = `${amount < 0 ? "−" : "+"}${Math.abs(amount).toFixed(3)}`;
  return h(
    "div.share",
    h("span", label),
    bar,
    h("span.figure", figure),
    detail && h("small", detail),
  );
}

function route(path, known) {
  if (path.length < 2) return "matched directly";
  const how = { thread: "the same thread", link: "a link", successor: "its successor" };
  return path.map((step, index) => [
    index ? ` → through ${step.name || how[word(step.via)]} → ` : "matched ",
    index === path.length - 1 ? "this" : h("q", shorten(known.get(step.id)?.text ?? step.id, 60)),
  ]);
}

function why({ explanation: { cues, priors }, score }, known) {
  const telling = (shares) => shares.filter((each) => Math.abs(each.share) >= SMALLEST_SHARE);
  // Cues that came the same way share a row.
  const ways = Map.groupBy(telling(cues), (each) => JSON.stringify(each.path));
  const row = (group) => {
    const amount = group.reduce((sum, each) => sum + each.share, 0);
    return share(
      h("mark", group.map((each) => each.cue).join(", ")),
      amount,
      score,
      route(group[0].path, known),
    );
  };
  return h(
    "div.why",
    h("h3", "Why it came back"),
    [...ways.values()].map(row),
    telling(priors).map((each) => share(each.prior, each.share, score)),
  );
}

export function fields(entries) {
  const shown = entries.filter(([, value]) => value !== "" && value !== undefined);
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return h(
    "dl",
    shown.map(([name, value]) => [h("dt", name), h("dd", text(value))]),
  );
}

export async function history(id) {
  const { memories } = await call("GetHistory", { id });
  if (memories.length < 2) return false;
  const entry = (each) =>
    h(each.supersededBy ? "li.old" : "li", h("time", day(each.time)), h("span", wording(each)));
  return section("History", [h("ol.history", memories.slice(-MAX_HISTORY).map(entry))]);
}

function details(memory, known) {
  const past = h("div");
  history(memory.id).then((parts) => fill(past, parts));
  const concepts = [memory.source, memory.target, memory.concept, ...memory.about].filter(Boolean);
  const editable = !memory.supersededBy && memory.kind !== "KIND_STATE";
  return [
    memory.text.length > MAX_SUMMARY_CHARS && h("p.text", memory.text),
    memory.explanation && why(memory, known),
    past,
    fields([
      ["confidence", memory.confidence.toFixed(2)],
      ["salience", memory.salience.toFixed(2)],
      ["thread", memory.thread],
      ["key", memory.key],
      ["sources", memory.sources.join(", ")],
      ...Object.entries(memory.modifiers ?? {}).filter(
        ([name]) => !["relation", "confidence"].includes(name),
      ),
      ...Object.entries(memory.metadata ?? {}),
      ["id", memory.id],
    ]),
    h(
      "div.actions",
      concepts.map(conceptLink),
      h(
        "div.group",
        button(memory.pinned ? "Unpin" : "Pin", () => pin(memory)),
        editable && button("Correct", () => correct(memory)),
        button("Forget", () => forget({ ids: [memory.id] }), ".danger"),
      ),
    ),
  ];
}

/** `known` has the memories on the paths of an explanation, by id. */
export function card(memory, known) {
  const body = h("div.body");
  const marks = { pinned: memory.pinned, superseded: memory.supersededBy, dormant: memory.dormant };
  const steps = memory.explanation?.cues.flatMap((cue) => cue.path.map((step) => step.id)) ?? [];
  const element = h(
    memory.supersededBy ? "details.card.old" : "details.card",
    {
      ontoggle: () => fill(body, element.open && details(memory, known)),
      onmouseenter: () => point([memory.id, ...steps]),
      onmouseleave: () => point(),
    },
    h(
      "summary",
      h("span.text", wording(memory)),
      memory.explanation && h("span.score", { title: "Score" }, memory.score.toFixed(2)),
      h(
        "span.meta",
        [word(memory.kind), memory.speaker, day(memory.time)].filter(Boolean).join(" · "),
        Object.entries(marks).map(([name, set]) => set && h(`span.badge.${name}`, name)),
      ),
    ),
    body,
  );
  element.dataset.id = memory.id;
  return element;
}

export const cards = (memories, known) => memories.map((each) => card(each, known));
