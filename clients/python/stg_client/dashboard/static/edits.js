// The only things that change the memory: pinning, correcting and forgetting.

import { call } from "./api.js";
import { $, button, count, fill, h, shorten, toast } from "./dom.js";
import { refresh } from "./router.js";

const MAX_PREVIEWED = 50;

/** `act` returns what to tell the user, or nothing if it has opened another dialog. */
function confirm(title, content, action, act) {
  const dialog = $("dialog");
  const problem = h("p.problem", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    action.disabled = true;
    const done = await act().catch((error) => void fill(problem, error.message));
    action.disabled = false;
    if (!done) return;
    dialog.close();
    toast(done);
    await refresh();
  }
  const actions = h(
    "div.actions",
    h("span.gap"),
    button("Cancel", () => dialog.close()),
    action,
  );
  fill(dialog, h("form", { onsubmit }, h("h2", title), content, problem, actions));
  dialog.onclose = () => dialog.open || fill(dialog);
  if (!dialog.open) dialog.showModal();
}

export async function pin({ id, pinned }) {
  await call("Pin", { ids: [id], unpin: pinned });
  toast(pinned ? "Unpinned." : "Pinned. It opens every prompt context, and never goes dormant.");
  await refresh();
}

export async function forget(filter, changed = false) {
  const preview = () => call("Forget", { filter, dryRun: true });
  const { ids, conceptIds, memories } = await preview();
  const amounts = [
    ids.length && count(ids.length, "memory", "memories"),
    conceptIds.length && count(conceptIds.length, "concept"),
  ].filter(Boolean);
  if (!amounts.length) return toast("There is nothing to forget.");
  const what = amounts.join(" and ");
  const content = [
    changed && h("p.problem", "The memory has changed since the preview. Nothing was erased."),
    h("p", `This erases ${what}, and cannot be undone.`),
    h(
      "ul.doomed",
      memories.slice(0, MAX_PREVIEWED).map((each) => h("li", shorten(each.text, 300))),
      ids.length > MAX_PREVIEWED &&
        h("li", `and ${(ids.length - MAX_PREVIEWED).toLocaleString()} more`),
    ),
  ];
  confirm("Forget for good?", content, h("button.primary.danger", "Erase"), async () => {
    if (String((await preview()).ids) !== String(ids)) return forget(filter, true);
    await call("Forget", { filter });
    return `Erased ${what}.`;
  });
}

function correctedFact({ source, target, relation, modifiers, confidence }, given) {
  // The relation stays in the modifier that it was written in.
  const kept = Object.entries(modifiers ?? {});
  const holder = kept.find(([, value]) => value === relation)?.[0] ?? "relation";
  const others = kept.filter(([name]) => name !== holder);
  return {
    source: given.Subject,
    sourceNamespace: given.Subject === source.name ? source.namespace : "",
    target: given.Object,
    targetNamespace: given.Object === target.name ? target.namespace : "",
    confidence,
    modifiers: Object.fromEntries(given.Relation ? [...others, [holder, given.Relation]] : others),
  };
}

function correction(memory, given) {
  if (memory.kind === "KIND_CONCEPT") {
    const { name, namespace } = memory.concept;
    return { concept: { name, namespace, definition: given.Definition } };
  }
  const { id, time, key, pinned, metadata, sources, speaker, thread } = memory;
  const item = { supersedes: [id], time, key, pinned, metadata, sources };
  if (memory.kind === "KIND_FACT") return { ...item, fact: correctedFact(memory, given) };
  const about = memory.about.map((each) => each.name);
  return { ...item, episode: { text: given.Text, speaker, thread, about } };
}

export function correct(memory) {
  const fact = memory.kind === "KIND_FACT";
  const before = fact
    ? { Subject: memory.source.name, Relation: memory.relation, Object: memory.target.name }
    : memory.kind === "KIND_CONCEPT"
      ? { Definition: memory.definition }
      : { Text: memory.text };
  const inputs = Object.entries(before).map(([name, value]) =>
    h(fact ? "input" : "textarea", { name, value, required: name !== "Relation" }),
  );
  const content = [
    h("p", "The correction takes its place. The old version stays in its history."),
    inputs.map((input) => h("label", input.name, input)),
  ];
  confirm("Correct this memory", content, h("button.primary", "Save"), async () => {
    if (inputs.every(({ name, value }) => value === before[name])) return "Nothing was changed.";
    const given = Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
    await call("Write", { items: [correction(memory, given)] });
    return "Corrected.";
  });
}
