"""Facts go in as STL, and a question spreads through them. Runs in process, with no daemon."""

from stg_engine import STGEngine
from stg_engine.learning import HebbianLearner

engine = STGEngine()
engine.ingest_stl("""
    [Newton] -> [Calculus] ::mod(rule="historical", confidence=0.95)
    [Leibniz] -> [Calculus] ::mod(rule="historical", confidence=0.95)
    [Calculus] -> [Physics] ::mod(rule="enables", confidence=0.9)
    [Physics] -> [Engineering] ::mod(rule="enables", confidence=0.85)
""")
print(engine.propagate("Newton"))

# Use makes a fact easier to recall, but no more true.
before = engine.get_edges("Newton", "Calculus")[0]
learner = HebbianLearner()
for _ in range(10):
    names = engine.propagate("Newton")
    activations = {name: engine.get_node(name).activation for name in names}
    learner.learn_from_propagation(engine, activations)
after = engine.get_edges("Newton", "Calculus")[0]
print(f"Salience: {before.salience:.3f} -> {after.salience:.3f}")
print(f"Confidence: {before.confidence:.2f} -> {after.confidence:.2f}")

engine.save("my_memory.stg")
print(STGEngine.load("my_memory.stg").propagate("Newton"))
