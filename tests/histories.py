"""Random histories of one memory, checked against the reference model after every step."""

import os
import re
import subprocess

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from model import Item, Model
from stg_api import AlreadyExistsError, NodeNotFoundError, items, v1

ALIAS = "Nick"
NAMES = st.sampled_from(["Ada", "Ben", "Cold Brew", "Duke of York"])
WORDS = ["tea", "Ada", "ben", "cold brew", "Cold Brew", "the Duke of York", ALIAS, "绿茶", "?"]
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
QUESTIONS = ["Ada", "tea for Ben", ALIAS, "what does the Duke of York own in 2001", "绿茶"]


def runs(histories, steps=40):
    # Shrinking a long history takes minutes.
    return settings(
        max_examples=histories,
        stateful_step_count=steps,
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )


def everything(memory):
    """All that a caller can see, without leaving a trace."""
    return [
        {**memory.get_stats(), "resident_bytes": 0},
        memory.dump(),
        memory.query(),
        memory.conflicts(),
        memory.get_context(),
        [memory.recall(question, learn=False, explain=True) for question in QUESTIONS],
        memory.recall("Ada likes", learn=False, as_of=1.15e9),
    ]


def assert_alike(one, other):
    for this, that in zip(one, other, strict=True):
        assert this == that, "the resident graph differs from the stored one"
    assert not re.search(r": -?(nan|inf)", str(one))


def bytes_under(folder):
    # Closing a file drops this process's SQLite locks on it, so another process reads them.
    return subprocess.check_output(["cat", os.devnull, *folder.iterdir()])


class Histories(RuleBasedStateMachine):
    """A subclass has a `memory`, and gives `now`, `jump` and `stored_bytes`."""

    def __init__(self):
        super().__init__()
        self.model = Model()
        self.calls = 0
        self.last_write = None
        self.secrets = {}

    def pick(self, index):
        return self.model.items[index % len(self.model.items)]

    def write(self, inputs, expected):
        self.calls += 1
        reply = self.memory.write(inputs, request_id=f"call {self.calls}")
        self.last_write = inputs, reply, self.now()
        for result, (time, fields) in zip(reply.results, expected, strict=True):
            item = Item(result.id, self.calls, time or self.now(), bool(time), **fields)
            if not result.created:
                (twin,) = [each for each in self.model.items if each.id == result.id] or [item]
                assert twin.says() == item.says()
                assert not item.dated or twin.time == item.time
                twin.names |= item.names
            else:
                self.model.add(item)
        known = [each.id for each in self.memory.dump()]
        self.model.items.sort(key=lambda each: known.index(each.id))
        return reply.results[0].id

    def erased(self, ids):
        self.model.remove(ids)
        # A concept that no fact holds may go, and its alias with it.
        name = self.model.aliased
        in_a_fact = any(name in (item.source, item.target) for item in self.model.items)
        if name and not in_a_fact and self.memory.get_node(name) is None:
            self.model.aliased = None

    @rule(facts=st.lists(FACTS, min_size=1, max_size=3), by_alias=st.booleans())
    def state_facts(self, facts, by_alias):
        inputs, expected = [], []
        for source, target, name, relation, exclusive, time, key in facts:
            modifiers = {name: relation, "exclusive": exclusive}
            called = ALIAS if by_alias and source == self.model.aliased else source
            inputs.append(items.fact(called, target, modifiers=modifiers, time=time, key=key))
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

    @rule(text=TEXTS)
    def confide(self, text):
        word = f"xq{self.calls}zzv"
        text = f"{text} {word}"
        self.secrets[word] = self.write([items.episode(text)], [(None, {"text": text})])

    @precondition(lambda self: self.last_write and self.now() - self.last_write[2] < 86_400)
    @rule()
    def retry(self):
        inputs, reply, _ = self.last_write
        again = self.memory.write(inputs, request_id=f"call {self.calls}")
        assert again == reply, "a retry was applied again"

    @rule(relations=st.sets(st.sampled_from(["likes", "owns"])))
    def configure(self, relations):
        self.memory.configure(single_valued=relations)
        self.model.single_valued = relations

    @precondition(lambda self: self.model.items)
    @rule(index=PICKS)
    def forget_one(self, index):
        id = self.pick(index).id
        assert list(self.memory.forget(id).ids) == [id]
        self.erased([id])

    @rule(name=NAMES)
    def forget_concept(self, name):
        erased = self.memory.forget(concept=name).ids
        assert {m.id for m in self.model.items if name in (m.source, m.target)} <= set(erased)
        self.erased(erased)
        if self.model.aliased == name:
            self.model.aliased = None
        assert self.memory.get_node(name) is None

    @rule(name=NAMES, remove=st.booleans())
    def alias(self, name, remove):
        try:
            self.memory.remove_alias(ALIAS) if remove else self.memory.add_alias(ALIAS, name)
        except (NodeNotFoundError, AlreadyExistsError):
            return
        self.model.aliased = None if remove else name

    @precondition(lambda self: self.model.items)
    @rule(one=PICKS, other=PICKS, question=TEXTS, action=st.integers(0, 5))
    def use(self, one, other, question, action):
        memory, item, other = self.memory, self.pick(one), self.pick(other)
        [
            lambda: memory.recall(question),
            lambda: memory.reinforce(question, useful=item.id),
            lambda: memory.select(item.id),
            lambda: memory.connect(item.id, other.source or other.id, 0.5),
            lambda: memory.stimulate(item.source or item.id),
            lambda: memory.pin(item.id),
        ][action]()

    @rule(seconds=st.sampled_from([1, 86, 86_400, 40 * 86_400]), dream=st.booleans())
    def wait(self, seconds, dream):
        self.jump(seconds)
        if dream:
            self.memory.dream()

    @invariant()
    def holds_what_the_model_holds(self):
        memories = [m for m in self.memory.dump() if m.kind != v1.KIND_CONCEPT]
        held = [memory.id for memory in memories]
        assert held == [item.id for item in self.model.items], "a memory was lost or came back"
        for memory, item in zip(memories, self.model.items, strict=True):
            assert (memory.source.name, memory.target.name) == (item.source, item.target)
            assert (memory.relation, memory.key) == (item.relation, item.key)
            assert item.text in ("", memory.text)
            superseded = self.model.is_superseded(item)
            assert superseded in (None, bool(memory.superseded_by)), "a wrong superseded mark"
        aliased = [alias.concept.name for alias in self.memory.aliases()]
        assert aliased == ([self.model.aliased] if self.model.aliased else [])

    @invariant()
    def a_secret_is_found_until_it_is_erased(self):
        held = {item.id for item in self.model.items}
        for word, id in list(self.secrets.items()):
            found = [each.id for each in self.memory.recall(word, 500, learn=False).memories]
            if id in held:
                assert id in found, "a memory was lost"
            else:
                assert word.encode() not in self.stored_bytes(), "erased text is still stored"
                assert not found, "an erased memory came back"
                del self.secrets[word]
