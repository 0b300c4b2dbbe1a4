"""Random histories: the engine agrees with the reference model, and with itself after a load."""

import re
import tempfile
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from conftest import Clock
from model import Item, Model
from stg_api import AlreadyExistsError, NodeNotFoundError, items, v1
from stg_engine import STGEngine

NAMES = st.sampled_from(["Ada", "Ben", "Cold Brew", "Duke of York"])
WORDS = ["tea", "Ada", "ben", "cold brew", "Cold Brew", "the Duke of York", "Nick", "绿茶", "?"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
TIMES = st.sampled_from([None, None, 1e9, 1.1e9, 1.2e9])
KEYS = st.sampled_from(["", "", "", "k", "l"])
FACTS = st.tuples(
    NAMES,
    NAMES,
    st.sampled_from(["status", "relation"]),
    st.sampled_from(["likes", "owns"]),
    st.sampled_from([None, None, None, True, False]),
    TIMES,
    KEYS,
)
PICKS = st.integers(0, 99)


def everything(engine):
    """All that a caller can see, without leaving a trace."""
    questions = ["Ada", "tea for Ben", "Nick", "what does the Duke of York own in 2001", "绿茶"]
    stats = {**engine.get_stats(), "resident_bytes": 0}
    return [
        stats,
        engine.dump(),
        engine.query(),
        engine.conflicts(),
        engine.get_context(),
        [engine.recall(question, learn=False, explain=True) for question in questions],
        engine.recall("Ada likes", learn=False, as_of=1.15e9),
    ]


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "memory.stg")
        self.clock = Clock()
        self.engine = STGEngine.open(self.path, clock=self.clock)
        self.model = Model()
        self.calls = 0

    def teardown(self):
        self.restart()
        self.engine.close()
        self.folder.cleanup()

    def pick(self, index):
        return self.model.items[index % len(self.model.items)]

    def write(self, inputs, expected):
        self.calls += 1
        results = self.engine.write(inputs).results
        for result, (time, fields) in zip(results, expected, strict=True):
            item = Item(result.id, self.calls, time or self.clock.now, bool(time), **fields)
            if not result.created:
                (twin,) = [each for each in self.model.items if each.id == result.id] or [item]
                assert twin.says() == item.says()
                assert not item.dated or twin.time == item.time
                twin.names |= item.names
            else:
                self.model.items.append(item)
        known = [each.id for each in self.engine.dump()]
        self.model.items.sort(key=lambda each: known.index(each.id))

    @rule(facts=st.lists(FACTS, min_size=1, max_size=3))
    def state_facts(self, facts):
        inputs, expected = [], []
        for source, target, name, relation, exclusive, time, key in facts:
            modifiers = {name: relation, "exclusive": exclusive}
            inputs.append(items.fact(source, target, modifiers=modifiers, time=time, key=key))
            said = {"field_name": name, "relation": relation, "exclusive": exclusive, "key": key}
            expected.append((time, {"source": source, "target": target, **said}))
        self.write(inputs, expected)

    @rule(
        text=TEXTS, time=TIMES, key=KEYS, thread=st.sampled_from([None, "t"]), old=st.none() | PICKS
    )
    def remember(self, text, time, key, thread, old):
        names = {self.pick(old).id} if old is not None and self.model.items else set()
        episode = items.episode(text, thread and "Ben", time, thread, key=key, supersedes=names)
        self.write([episode], [(time, {"text": text, "key": key, "names": names})])

    @rule(relations=st.sets(st.sampled_from(["likes", "owns"])))
    def configure(self, relations):
        self.engine.configure(single_valued=relations)
        self.model.single_valued = relations

    @precondition(lambda self: self.model.items)
    @rule(index=PICKS)
    def forget_one(self, index):
        id = self.pick(index).id
        assert list(self.engine.forget(id).ids) == [id]
        self.model.remove([id])

    @rule(name=NAMES)
    def forget_concept(self, name):
        erased = self.engine.forget(concept=name).ids
        assert {m.id for m in self.model.items if name in (m.source, m.target)} <= set(erased)
        self.model.remove(erased)
        assert self.engine.get_node(name) is None

    @rule(name=NAMES, remove=st.booleans())
    def alias(self, name, remove):
        try:
            self.engine.remove_alias("Nick") if remove else self.engine.add_alias("Nick", name)
        except (NodeNotFoundError, AlreadyExistsError):
            return

    @precondition(lambda self: self.model.items)
    @rule(one=PICKS, other=PICKS, question=TEXTS, action=st.integers(0, 5))
    def use(self, one, other, question, action):
        engine, item, other = self.engine, self.pick(one), self.pick(other)
        [
            lambda: engine.recall(question),
            lambda: engine.reinforce(question, useful=item.id),
            lambda: engine.select(item.id),
            lambda: engine.connect(item.id, other.source or other.id, 0.5),
            lambda: engine.stimulate(item.source or item.id),
            lambda: engine.pin(item.id),
        ][action]()

    @rule(days=st.sampled_from([0.001, 1, 40]), dream=st.booleans())
    def wait(self, days, dream):
        self.clock.jump(round(days * 86_400))
        if dream:
            self.engine.dream()

    @rule()
    def restart(self):
        everything(self.engine)  # The first read may refresh gravity.
        before = everything(self.engine)
        self.engine.close()
        self.engine = STGEngine.open(self.path, clock=self.clock)
        if before[0]["revision"]:
            for now, then in zip(everything(self.engine), before, strict=True):
                assert now == then
                assert not re.search(r": -?(nan|inf)", str(now))

    @invariant()
    def holds_what_the_model_holds(self):
        memories = [m for m in self.engine.dump() if m.kind != v1.KIND_CONCEPT]
        assert [memory.id for memory in memories] == [item.id for item in self.model.items]
        for memory, item in zip(memories, self.model.items, strict=True):
            assert self.model.is_superseded(item) in (None, bool(memory.superseded_by))


TestHistories = Histories.TestCase
# Shrinking a long history takes minutes.
TestHistories.settings = settings(max_examples=40, stateful_step_count=40, phases=[Phase.generate])
