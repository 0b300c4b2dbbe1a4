// Draws a scene with vis-network, and lights parts of it.

import { $, count, fill, h, shorten, visible } from "./dom.js";
import { Scene } from "./scene.js";

const PALETTE = [
  "#6e6ade",
  "#12a594",
  "#f0862b",
  "#e5508f",
  "#2f9bf0",
  "#7cb62f",
  "#b45ad6",
  "#d9a90b",
];
const NEUTRAL = "#8b90a3";
const FONT = 'Inter, system-ui, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif';
const LAYOUT_STEPS = 150;
const MAX_LABELLED_EDGES = 40; // With more, relations show only on what is pointed at.
const MAX_ZOOM = 1.5;
const PULSE_MS = 900;
const DIM = 0.16;

export const calm = matchMedia("(prefers-reduced-motion: reduce)");

const nodes = new vis.DataSet();
const edges = new vis.DataSet();
let network;
let scene = new Scene();
let colours = new Map();
let levels = null; // Activation by node or edge. With none, all is lit.
let pointed = null;
let pulses = [];

// Prose alone has no communities, and should not look switched off.
const colourOf = (node) => colours.get(node.community) ?? (colours.size ? NEUTRAL : PALETTE[0]);
const faded = (colour, alpha) =>
  colour +
  Math.round(alpha * 255)
    .toString(16)
    .padStart(2, "0");

function paint() {
  const style = getComputedStyle(document.body);
  const [ink, soft, paper] = ["--ink", "--soft", "--stage"].map((x) => style.getPropertyValue(x));
  const lit = (id) => (pointed ? pointed.includes(id) : !levels || levels.has(id));
  nodes.update(
    [...scene.nodes.values()].map((node) => {
      const on = lit(node.id);
      const level = Math.min(1, levels?.get(node.id) ?? 0);
      const episode = node.kind === "episode";
      const colour = faded(colourOf(node), on ? 1 : DIM);
      const look = { background: node.kind === "name" ? paper : colour, border: colour };
      return {
        id: node.id,
        label: visible(shorten(node.label, episode ? 38 : 28)),
        shape: episode ? "square" : "dot",
        size: (episode ? 6 : 8 + Math.min(8, 2 * Math.log2(1 + (node.degree ?? 0)))) + 5 * level,
        color: { ...look, highlight: look, hover: look },
        shadow: {
          enabled: on && level > 0,
          color: faded(colourOf(node), 0.8),
          size: 28 * level,
          x: 0,
          y: 0,
        },
        font: {
          size: episode ? 11 : 14,
          color: faded(episode ? soft : ink, on ? 1 : 0.3),
          strokeColor: paper,
        },
      };
    }),
  );
  const joined = new Map();
  /** Bends each further edge of a pair to another side, so that none hides the next. */
  function curve({ from, to }) {
    const pair = String([from, to].sort());
    const before = joined.get(pair) ?? 0;
    joined.set(pair, before + 1);
    const type = (before % 2 === 0) === from < to ? "curvedCW" : "curvedCCW";
    return (
      before > 0 && { enabled: true, type, roundness: Math.min(1, 0.25 * Math.ceil(before / 2)) }
    );
  }
  edges.update(
    [...scene.edges.values()].map((edge) => {
      const on = lit(edge.id);
      const colour = faded(colourOf(scene.nodes.get(edge.from)), on ? 0.7 : DIM);
      const labelled = on && edge.label && (pointed || scene.edges.size <= MAX_LABELLED_EDGES);
      return {
        id: edge.id,
        from: edge.from,
        to: edge.to,
        smooth: curve(edge),
        label: labelled ? visible(shorten(edge.label, 24)) : " ", // An empty one is ignored.
        arrows: { to: { enabled: !!edge.fact, scaleFactor: 0.5 } },
        dashes: edge.fact ? edge.old && [7, 6] : [2, 5],
        width: 1.2 + (edge.fact ? 1.8 * Math.min(1, levels?.get(edge.id) ?? 0) : 0),
        color: { color: colour, highlight: colour, hover: colour },
        font: { color: soft, strokeColor: paper },
      };
    }),
  );
}

/** A ring around each node that was reached, and a spark along each edge. */
function drawPulses(context) {
  pulses = pulses.filter(
    ({ id, start }) => performance.now() - start < PULSE_MS && (nodes.get(id) || edges.get(id)),
  );
  for (const { id, start } of pulses) {
    const progress = (performance.now() - start) / PULSE_MS;
    const edge = scene.edges.get(id);
    const from = network.getPosition(edge?.from ?? id);
    const colour = colourOf(scene.nodes.get(edge?.from ?? id));
    context.beginPath();
    if (edge) {
      const to = network.getPosition(edge.to);
      context.arc(
        from.x + (to.x - from.x) * progress,
        from.y + (to.y - from.y) * progress,
        4,
        0,
        2 * Math.PI,
      );
    } else {
      context.arc(from.x, from.y, 12 + 34 * progress, 0, 2 * Math.PI);
    }
    context.fillStyle = faded(colour, edge ? 1 : 0.4 * (1 - progress));
    context.fill();
  }
  if (pulses.length) requestAnimationFrame(() => network.redraw());
}

function fit() {
  network.fit({ maxZoomLevel: MAX_ZOOM });
  network.moveTo({ scale: network.getScale() / 1.15 }); // Room for the legend and the waves.
}

export function setUp(onPick) {
  network = new vis.Network(
    $("graph"),
    { nodes, edges },
    {
      layout: { randomSeed: 7 },
      nodes: {
        borderWidth: 2,
        chosen: false,
        widthConstraint: { maximum: 150 },
        font: { face: FONT, strokeWidth: 4 },
      },
      edges: {
        chosen: false,
        smooth: false,
        font: { face: FONT, size: 11, strokeWidth: 5, align: "middle" },
      },
      interaction: { hover: true },
      physics: {
        solver: "forceAtlas2Based",
        forceAtlas2Based: { gravitationalConstant: -70, centralGravity: 0.012, springLength: 120 },
        stabilization: { fit: false, iterations: LAYOUT_STEPS },
      },
    },
  );
  network.on("stabilizationIterationsDone", () => {
    network.setOptions({ physics: { enabled: false } });
    fit();
  });
  network.on("beforeDrawing", drawPulses);
  network.on("resize", () => requestAnimationFrame(fit));
  network.on("hoverNode", () => $("graph").classList.add("pointing"));
  network.on("blurNode", () => $("graph").classList.remove("pointing"));
  network.on("click", (hit) => {
    const part = scene.nodes.get(hit.nodes[0]) ?? scene.edges.get(hit.edges[0]);
    if (part?.kind || part?.fact) onPick(part);
  });
  $("fit").onclick = fit;
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
}

/** Gives the largest communities a colour each, and names them for their best-connected concept. */
function drawLegend() {
  const members = [...scene.nodes.values()].filter((x) => x.community && x.kind === "concept");
  members.sort((a, b) => b.degree - a.degree || a.label.localeCompare(b.label));
  const groups = [...Map.groupBy(members, (x) => x.community)].sort(
    (a, b) => b[1].length - a[1].length,
  );
  const largest = groups.slice(0, PALETTE.length);
  // A community that stays on the stage keeps its colour.
  const kept = new Map([...colours].filter(([id]) => largest.some(([other]) => other === id)));
  const free = PALETTE.filter((colour) => ![...kept.values()].includes(colour));
  colours = new Map(largest.map(([id]) => [id, kept.get(id) ?? free.shift()]));
  fill(
    $("legend"),
    largest.map(([id, [hub]]) => {
      const dot = h("i");
      dot.style.background = colours.get(id);
      return h("span", { title: "A community" }, dot, shorten(hub.label, 24));
    }),
  );
}

/** Lays a scene out afresh, or `inPlace` only settles what is new in it. */
export function draw(next = new Scene(), inPlace = false) {
  const shape = (each) => String([...each.nodes.keys(), ...each.edges.keys()].sort());
  const changed = shape(next) !== shape(scene);
  [scene, levels, pointed] = [next, null, null];
  edges.remove(edges.getIds().filter((id) => !scene.edges.has(id)));
  nodes.remove(nodes.getIds().filter((id) => !scene.nodes.has(id)));
  const afresh = !inPlace || !nodes.length;
  drawLegend();
  paint();
  $("graph").ariaLabel =
    `A graph of ${count(nodes.length, "node")} and ${count(edges.length, "edge")}`;
  if (!changed || !nodes.length) return;
  network.setOptions({ physics: { enabled: true } });
  if (afresh) network.setData({ nodes, edges });
  else network.stabilize(LAYOUT_STEPS);
}

const partsOf = (id) => scene.parts.get(id) ?? (scene.nodes.has(id) ? [id] : []);

/** Lights these memories by their activation, and dims the rest. */
export function light(arrivals) {
  levels = new Map();
  for (const { id, activation } of arrivals) {
    for (const part of partsOf(id)) levels.set(part, Math.max(activation, levels.get(part) ?? 0));
  }
  paint();
}

export function pulse(ids) {
  if (calm.matches) return;
  const idle = !pulses.length;
  for (const id of new Set(ids.flatMap(partsOf))) pulses.push({ id, start: performance.now() });
  if (idle) network.redraw();
}

/** Shows only these memories, until it is called with none. */
export function point(ids = []) {
  const parts = ids.flatMap(partsOf);
  if (!parts.length && !pointed) return;
  pointed = parts.length ? parts : null;
  paint();
}
