"""A memory fades as ticks pass, and a stimulus brings it back. Runs in process, with no daemon."""

from stg_engine import STGEngine

brain = STGEngine()
brain.configure(decay_rate=0.9, manual_ticks=True)
rust = brain.add_concept("Rust", "Systems Language")

brain.tick(5)
print(f"After five ticks: {brain.search('Rust')[0].activation:.5f}")

brain.stimulate(rust, 0.5)
print(f"After a stimulus: {brain.search('Rust')[0].activation:.5f}")
