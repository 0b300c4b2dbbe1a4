// Runs as it is in a page and in a Worker.
import { Memory } from "../dist/index.js";

export async function quickStart() {
  const brain = await Memory.create({ decayRate: 0.9, manualTicks: true });
  const rust = brain.addConcept("Rust", "Systems Language");

  brain.tick(5);
  const faded = brain.search("Rust")[0].activation; // 0.9 ** 5

  brain.stimulate(rust, 0.5);
  const boosted = brain.search("Rust")[0].activation;
  return `faded to ${faded.toFixed(4)}, boosted to ${boosted.toFixed(4)}`;
}
