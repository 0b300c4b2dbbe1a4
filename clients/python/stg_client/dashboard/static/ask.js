// A question: its results, and the waves of activation that found them.

import { memoriesWithIds, stream } from "./api.js";
import { cards, conceptLink } from "./cards.js";
import { $, button, count, empty, fill, h, section } from "./dom.js";
import { calm, light, pulse } from "./graph.js";
import { Scene } from "./scene.js";

const MAX_DRAWN_PER_WAVE = 16;
const MIN_DRAWN_SEED = 0.25; // A common word matches much, and would scatter it over the stage.
const WAVE_MS = 1000;

function showWaves(waves, signal, again) {
  let timer;
  const steps = waves.map((wave, index) =>
    button(wave.round ? `Wave ${wave.round}` : "Seeds", () => show(index, false)),
  );
  function show(index, playing) {
    clearTimeout(timer);
    steps.forEach((step, other) => {
      step.ariaPressed = other === index;
      step.classList.toggle("passed", other < index);
    });
    light(waves.slice(0, index + 1).flatMap((wave) => wave.arrivals));
    pulse(waves[index].arrivals.map((each) => each.id));
    if (playing && index + 1 < waves.length) timer = setTimeout(show, WAVE_MS, index + 1, true);
  }
  signal.addEventListener("abort", () => clearTimeout(timer));
  fill(
    $("waves"),
    steps,
    button("↻ Replay", () => show(0, true), ".link"),
  );
  show(again || calm.matches ? waves.length - 1 : 0, true);
}

function tie(scene, from, { id, name }) {
  const episodes = [from, id].filter((each) => scene.nodes.get(each)?.kind === "episode");
  for (const each of episodes) scene.tie(each, name ? scene.name(name) : each === id ? from : id);
}

export async function answer(question, signal) {
  const waves = [];
  let result;
  for await (const event of stream("Propagate", { recall: { question, explain: true } }, signal)) {
    if (event.result) result = event.result;
    else waves.push(event.seeds ?? event.wave);
  }
  if (!result.memories.length) {
    return { panel: empty("Nothing came back", "No word of the question matches a memory.") };
  }
  const paths = result.memories.flatMap((each) => each.explanation.cues.map((cue) => cue.path));
  const arrivals = waves.flatMap((wave) =>
    wave.arrivals
      .slice(0, MAX_DRAWN_PER_WAVE)
      .filter((each) => wave.round || each.activation >= MIN_DRAWN_SEED),
  );
  const ids = new Set([...arrivals, ...paths.flat()].map((each) => each.id));
  const reached = await memoriesWithIds([...ids]);
  const scene = new Scene([...result.memories, ...reached]);
  for (const each of arrivals) tie(scene, each.fromId, each);
  for (const path of paths) path.forEach((step, index) => tie(scene, path[index - 1]?.id, step));
  const reach = `${count(result.activatedCount, "memory", "memories")} reached from ${count(result.seedCount, "direct match", "direct matches")}.`;
  return {
    scene: await scene.coloured(),
    panel: [
      h("h2", question),
      h("p.note", reach, result.truncated && " Weaker matches were not looked at."),
      cards(result.memories, new Map(reached.map((each) => [each.id, each]))),
      section("Concepts", result.concepts.filter((each) => each.id).map(conceptLink)),
    ],
    shown: (again) => showWaves(waves, signal, again),
  };
}
