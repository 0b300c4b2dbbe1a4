// What to draw: a few memories as nodes and edges, never the whole graph.

import { call } from "./api.js";
import { fullName } from "./dom.js";

const MAX_BATCH = 200; // Of BatchGetNodes.
const MAX_MENTIONED = 16; // Concepts whose mentions in the episodes are looked up.
const MEDIUM = 1; // Among a concept's communities.

const folded = (name) => name.toLowerCase().replace(/[\s_-]+/g, " ");

export class Scene {
  nodes = new Map();
  edges = new Map();
  /** The nodes and edges that stand for each memory. */
  parts = new Map();

  constructor(memories = []) {
    for (const memory of memories) this.add(memory);
  }

  /** Of a list in the order of time, in which the turns of a thread follow each other. */
  static ofList(memories) {
    const scene = new Scene(memories);
    const last = new Map();
    for (const { id, thread } of memories.filter((each) => each.thread)) {
      scene.tie(id, last.get(thread));
      last.set(thread, id);
    }
    return scene.coloured();
  }

  concept(concept) {
    const { id, name } = concept;
    if (!this.nodes.has(id))
      this.nodes.set(id, { id, kind: "concept", name, label: fullName(concept) });
    return id;
  }

  /** The concept of this name, or else a node for a name that only occurs in prose. */
  name(name) {
    for (const node of this.nodes.values()) {
      if (node.name && folded(node.name) === folded(name)) return node.id;
    }
    const id = `name ${name}`;
    this.nodes.set(id, { id, kind: "name", name, label: name });
    return id;
  }

  add(memory) {
    const { id } = memory;
    if (this.parts.has(id)) return;
    if (memory.kind === "KIND_FACT") {
      const [from, to] = [this.concept(memory.source), this.concept(memory.target)];
      this.edges.set(id, {
        id,
        from,
        to,
        fact: true,
        label: memory.relation,
        old: !!memory.supersededBy,
      });
      this.parts.set(id, [id, from, to]);
    } else if (memory.kind === "KIND_CONCEPT") {
      this.parts.set(id, [this.concept(memory.concept)]);
    } else {
      this.nodes.set(id, { id, kind: "episode", label: memory.text });
      this.parts.set(id, [id]);
      for (const each of memory.about) this.tie(id, this.concept(each));
    }
  }

  /** A line that is no fact, from an episode to what it names or follows. */
  tie(from, to) {
    if (this.nodes.get(from)?.kind !== "episode" || !this.nodes.has(to) || from === to) return;
    const id = [from, to].sort().join(" ");
    this.edges.set(id, { id, from, to });
    this.parts.get(from).push(id);
    if (this.nodes.get(to).kind !== "episode") this.parts.get(from).push(to);
  }

  async tieMentions(concepts) {
    const ids = [...this.nodes.values()].filter((x) => x.kind === "episode").map((x) => x.id);
    if (!ids.length) return;
    const pages = await Promise.all(
      concepts.map((id) => call("ListMemories", { filter: { ids, concepts: [id] } })),
    );
    pages.forEach(({ memories }, index) =>
      memories.forEach((each) => this.tie(each.id, concepts[index])),
    );
  }

  /** Looks up the concepts' communities. Other nodes take that of a neighbour. */
  async coloured() {
    const ids = [...this.nodes.values()].filter((x) => x.kind === "concept").map((x) => x.id);
    for (let start = 0; start < ids.length; start += MAX_BATCH) {
      const { nodes } = await call("BatchGetNodes", { ids: ids.slice(start, start + MAX_BATCH) });
      for (const { concept } of nodes) {
        const degree = concept.incomingCount + concept.outgoingCount;
        Object.assign(this.nodes.get(concept.id), {
          degree,
          community: concept.communities[MEDIUM],
        });
      }
    }
    await this.tieMentions(ids.slice(0, MAX_MENTIONED));
    for (const { from, to, fact } of this.edges.values()) {
      if (!fact) this.nodes.get(from).community ??= this.nodes.get(to).community;
    }
    return this;
  }
}
