// Enters with the link's code, and wires the page together.

import { activity, follow } from "./activity.js";
import { Locked, call, enter } from "./api.js";
import { answer } from "./ask.js";
import { concept, concepts, dream, memory, overview, timeline } from "./browse.js";
import { $, button, empty, fill, h, toast } from "./dom.js";
import { setUp } from "./graph.js";
import { start, views, visit } from "./router.js";

const TABS = {
  Overview: overview,
  Concepts: concepts,
  Timeline: timeline,
  Activity: activity,
  Dream: dream,
};

function pick({ id, kind, name }) {
  if (kind === "concept") return visit("Concept", id);
  if (kind === "name") return visit("Answer", name);
  const card = [...document.querySelectorAll(".card")].find((each) => each.dataset.id === id);
  if (!card) return visit("Memory", id);
  card.open = true;
  card.scrollIntoView({ block: "center" });
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
// With a fixed port, a new link differs from the open page only after the `#`.
addEventListener("hashchange", () => location.reload());

try {
  await enter();
  const { name } = await call("agent");
  fill($("agent"), name);
  Object.assign(views, TABS, { Answer: answer, Concept: concept, Memory: memory });
  fill(
    $("tabs"),
    Object.keys(TABS).map((tab) => button(tab, () => start(tab, {}))),
  );
  $("ask").onsubmit = (event) => {
    event.preventDefault();
    start("Answer", $("question").value);
  };
  setUp(pick);
  follow();
  await start("Overview");
} catch (error) {
  if (!(error instanceof Locked)) throw error;
  fill(
    document.body,
    empty(
      "This page needs a new link",
      "A link works once. Run ",
      h("code", "stg ui"),
      " again for another.",
    ),
  );
}
