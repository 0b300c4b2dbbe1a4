// The views that list what is stored.

import { call, memoriesWithIds } from "./api.js";
import { card, cards, conceptLink, fields, history } from "./cards.js";
import { button, count, day, empty, fill, fullName, h, section, tiles } from "./dom.js";
import { forget, pin } from "./edits.js";
import { refresh, visit } from "./router.js";
import { Scene } from "./scene.js";

const PAGE = 40;
const NEIGHBOURS = 25; // Of each kind, around a concept.
const SECOND_RING = 30;

const newest = (request = {}) =>
  call("ListMemories", { order: "ORDER_NEWEST", pageSize: PAGE, ...request });

export const recentScene = async () => Scene.ofList((await newest()).memories);

export async function overview() {
  const [stats, recent, pinned] = await Promise.all([
    call("GetStats"),
    newest(),
    newest({ filter: { pinned: true } }),
  ]);
  return {
    scene: await Scene.ofList(recent.memories),
    panel: [
      tiles([
        ["facts", stats.factCount],
        ["episodes", stats.episodeCount],
        ["concepts", stats.conceptCount],
        ["communities", stats.communityCount],
      ]),
      !recent.totalSize &&
        empty("Nothing here yet", "Try ", h("code", 'stg remember "We release on Tuesdays."')),
      section("Pinned", cards(pinned.memories)),
      section("Newest", cards(recent.memories.filter((each) => !each.pinned))),
    ],
  };
}
overview.live = true;

export async function concepts(state) {
  const list = h("div");
  async function search() {
    const { contains } = state;
    const found = await call("ListConcepts", { contains, pageSize: 100 });
    if (contains !== state.contains) return;
    const row = (each) =>
      button(
        [h("b", fullName(each)), h("span", count(each.incomingCount + each.outgoingCount, "fact"))],
        () => visit("Concept", each.id),
        ".row",
      );
    const more = found.nextPageToken && `, of which these are the first ${found.concepts.length}`;
    fill(list, h("p.note", count(found.totalSize, "concept"), more), found.concepts.map(row));
  }
  const input = h("input", {
    type: "search",
    placeholder: "Find a concept",
    ariaLabel: "Find a concept",
    value: state.contains ?? "",
    oninput: () => ((state.contains = input.value), search()),
  });
  const [scene] = await Promise.all([recentScene(), search()]);
  return { scene, panel: [input, list] };
}

export async function concept(id) {
  if (!(await call("BatchGetNodes", { ids: [id] })).nodes.length) {
    return { panel: empty("Forgotten", "This concept is no longer in the memory.") };
  }
  const [node] = (await call("GetNode", { name: id, limit: NEIGHBOURS })).nodes;
  const { concept: it, episodes } = node;
  const facts = [...new Map([...node.outgoing, ...node.incoming].map((x) => [x.id, x])).values()];
  const scene = new Scene([...facts, ...episodes]);
  scene.concept(it);
  for (const each of episodes) scene.tie(each.id, id);
  const ids = [...new Set(facts.flatMap((each) => [each.source.id, each.target.id]))];
  const { nodes } = await call("BatchGetNodes", { ids, outgoingLimit: 2 });
  for (const each of nodes.flatMap((x) => x.outgoing).slice(0, SECOND_RING)) scene.add(each);
  const total = it.incomingCount + it.outgoingCount;
  return {
    scene: await scene.coloured(),
    panel: [
      h("h2", fullName(it)),
      it.definition && h("p.text", it.definition),
      fields([
        ["also called", it.aliases.join(", ")],
        ...Object.entries(it.attributes ?? {}),
        ["activation", it.activation.toFixed(2)],
        ["stability", it.stability.toFixed(1)],
      ]),
      h(
        "div.actions",
        button("Its timeline", () => visit("Timeline", { concept: it })),
        h("span.gap"),
        button(it.pinned ? "Unpin" : "Pin", () => pin(it)),
        button("Forget all about it", () => forget({ concepts: [id] }), ".danger"),
      ),
      it.definition && (await history(id)),
      section(
        total > facts.length ? `Newest of ${count(total, "fact")}` : "Facts",
        cards(facts.reverse()),
      ),
      section("Episodes", cards(episodes.reverse())),
    ],
  };
}
concept.tab = "Concepts";
concept.live = true;

export async function memory(id) {
  const [found] = await memoriesWithIds([id]);
  if (!found) return { panel: empty("Forgotten", "This is no longer in the memory.") };
  const element = card(found);
  element.open = true;
  return { scene: await new Scene([found]).coloured(), panel: element };
}
memory.tab = "Timeline";

export async function timeline(state) {
  const { concept: about, until, pages = [] } = state;
  const filter = {
    concepts: about ? [about.id] : [],
    endTime: until ? `${until}T23:59:59.999999Z` : undefined,
  };
  const page = await newest({ filter, pageToken: pages.at(-1) });
  const turn = (to) => ((state.pages = to), refresh(false));
  const date = h("input", {
    type: "date",
    value: until ?? "",
    max: "9999-12-31",
    // While a year is being typed, it passes through 2, 20 and 202.
    onchange: () => date.value.startsWith("0") || ((state.until = date.value), turn([])),
  });
  const days = Map.groupBy(page.memories, (each) => day(each.time));
  return {
    scene: await Scene.ofList(page.memories),
    panel: [
      about && h("h2", fullName(about)),
      h(
        "div.actions",
        h("span.note", count(page.totalSize, "memory", "memories")),
        h("span.gap"),
        h("label.inline", "Up to", date),
      ),
      h(
        "div.timeline",
        [...days].map(([title, memories]) => section(title, cards(memories))),
      ),
      h(
        "div.actions",
        pages.length > 0 && button("Newer", () => turn(pages.slice(0, -1))),
        h("span.gap"),
        page.nextPageToken && button("Older", () => turn([...pages, page.nextPageToken])),
      ),
    ],
  };
}
timeline.live = true;

export async function dream() {
  const report = await call("Dream", { dryRun: true });
  const groups = [
    ["Would be consolidated", report.promotedIds],
    ["Would go dormant", report.prunedIds],
    ["Would be erased by the retention setting", report.erasedIds],
  ];
  const lists = await Promise.all(
    groups.map(([, ids]) => memoriesWithIds(ids.slice(0, NEIGHBOURS))),
  );
  const { nodes } = await call("BatchGetNodes", { ids: report.promotedIds.slice(0, NEIGHBOURS) });
  const shown = lists.flat();
  return {
    scene: shown.length ? await new Scene(shown).coloured() : await recentScene(),
    panel: [
      h("h2", "If it dreamt now"),
      h(
        "p.note",
        "A preview: nothing is changed. What goes dormant ranks a little lower, and is still found. To dream, run ",
        h("code", "stg dream"),
        ".",
      ),
      tiles([
        ["consolidated", report.promotedCount],
        ["dormant", report.prunedCount],
        ["erased", report.erasedCount],
      ]),
      groups.map(([title], index) => section(title, cards(lists[index]))),
      section(
        "Concepts that would gain stability",
        nodes.map((each) => conceptLink(each.concept)),
      ),
      groups.every(([, ids]) => !ids.length) &&
        empty("A quiet night", "Nothing is due to be consolidated or pruned."),
    ],
  };
}
