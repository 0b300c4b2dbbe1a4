"""Our own format, STL and GraphML."""

import io
import itertools

import networkx
import pytest
import stl_parser
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from stg_api import DamagedStoreError, InvalidArgumentError, items, plain, v1
from stg_engine import STGEngine

# Shrinking a whole life takes minutes.
QUICK = settings(max_examples=60, phases=[Phase.generate])

NAMES = st.sampled_from(["Ada", "Omar", "Lisbon", "Berlin", "Kiln", "李白"])
SPACES = st.sampled_from([None, None, "Person", "Place"])
WORDS = st.lists(NAMES | st.sampled_from(["likes", "clay", "yes"]), min_size=1, max_size=4).map(
    " ".join
)
TIMES = st.sampled_from([None, None, "2020-01-01", "2024-06-01"])
KEYS = st.sampled_from([None, None, None, "k"])
MODIFIERS = st.sampled_from([{"status": "lives in"}, {"relation": "knows"}, {"n": [1, 2]}])
ITEMS = st.one_of(
    st.builds(
        items.fact, NAMES, NAMES, modifiers=MODIFIERS, time=TIMES, key=KEYS, source_namespace=SPACES
    ),
    st.builds(items.fact, st.just("Ada"), NAMES, modifiers=st.just({"status": "lives in"})),
    st.builds(
        items.episode, WORDS, time=TIMES, thread=KEYS, about=st.none() | NAMES, pinned=st.booleans()
    ),
    st.builds(items.concept, NAMES, WORDS, namespace=SPACES, attributes=MODIFIERS),
    st.builds(items.state, st.just(0.5), st.just(0.5)),
)
ACTIONS = [
    "write",
    "write",
    "write",
    "recall",
    "reinforce",
    "forget",
    "link",
    "supersede",
    "dream",
    "wait",
]
LIVES = st.lists(
    st.tuples(
        st.sampled_from(ACTIONS), st.lists(ITEMS, min_size=1, max_size=4), WORDS, st.integers(0, 99)
    ),
    max_size=14,
)


class Clock:
    now = 1_780_000_000.0

    def __call__(self):
        return self.now


def lived(steps, clock):
    memory = STGEngine(clock=clock)
    for action, batch, words, number in steps:
        ids = [it.id for it in memory.dump()]
        chosen = ids[number % len(ids)] if ids else None
        if action == "write" or not ids:
            memory.write(batch)
        elif action == "recall":
            memory.recall(words)
        elif action == "reinforce":
            memory.reinforce(words, useful=[chosen])
        elif action == "forget":
            memory.forget([chosen])
        elif action == "link" and chosen != ids[0]:
            memory.write([items.link(chosen, ids[0], number / 100 - 0.5)])
        elif action == "supersede":
            memory.remember(words, supersedes=[chosen])
        elif action == "dream":
            memory.dream()
        clock.now += number * (86_400 if action == "wait" else 1)
    return memory


def answers(memory, question):
    result = memory.recall(question, explain=True)
    return memory.dump(), memory.query().concepts, result.memories, result.concepts


@QUICK
@given(LIVES, WORDS, st.integers(0, 10**7))
def test_an_export_gives_the_same_memory_clock_and_answers(steps, question, later_s):
    clock = Clock()
    memory = lived(steps, clock)
    file = memory.export_bytes()
    clock.now += later_s
    copy = STGEngine(clock=clock)
    copy.import_bytes(file)
    assert copy.import_bytes(file).added == memory.import_bytes(file).added == v1.ImportCounts()

    for _ in range(2):
        assert answers(copy, question) == answers(memory, question)
        clock.now += 600
        for each in memory, copy:
            each.ingest_stl('[Ada] -> [Oslo] ::mod(status="lives in")')


@QUICK
@given(LIVES)
def test_another_agent_gains_each_memory_as_it_stood(steps):
    def view(it):
        return it.text, it.time, bool(it.superseded_by), it.pinned, it.key

    def numbers(memories):
        return [each for it in memories for each in (it.activation, it.stability, it.salience)]

    clock = Clock()
    memory, other = lived(steps, clock), STGEngine(clock=clock)
    other.remember("Something else.")
    clock.now += 90
    other.import_bytes(memory.export_bytes())
    assert list(map(view, other.dump()[1:])) == list(map(view, memory.dump()))
    # The two agents' ticks fall at different moments.
    assert numbers(other.dump()[1:]) == pytest.approx(numbers(memory.dump()), abs=1e-5)


@QUICK
@given(LIVES, LIVES)
def test_a_second_import_into_any_agent_adds_nothing(theirs, ours):
    clock = Clock()
    file, memory = lived(theirs, clock).export_bytes(), lived(ours, clock)
    revision = memory.import_bytes(file).revision
    again = memory.import_bytes(file)
    assert (again.added, again.revision) == (v1.ImportCounts(), revision)


def test_the_agents_own_values_stay(engine, clock):
    other = STGEngine(clock=clock)
    other.write([items.concept("Kiln", "A furnace", attributes={"cone": 10, "fuel": "gas"})])
    other.add_edge("Zoë", "Kiln", "owns", 0.2)
    clock.jump(days=1)
    engine.write([items.concept("kiln", "An oven", attributes={"cone": 6})])
    engine.add_edge("Zoë", "Kiln", "owns", 0.9)

    report = engine.import_bytes(other.export_bytes())

    assert (report.added, report.conflicts) == (v1.ImportCounts(attributes=1), 3)
    card, fact = engine.dump()
    assert (card.text, fact.confidence) == ("kiln: An oven (cone: 6; fuel: gas)", 0.9)
    assert [it.definition for it in engine.history(card.id)] == ["A furnace", "An oven"]


def test_ticks_settings_and_skills_switches(engine, clock):
    engine.configure(manual_ticks=True, decay_rate=0.5)
    engine.ingest_stl('[Skill:Greet] -> [User] ::mod(path="/greet.py", executable=yes)')
    engine.tick(2)
    copy = STGEngine(clock=clock)
    assert copy.import_bytes(engine.export_bytes()).skills_switched_off == ["Greet"]
    (fact,) = copy.dump()
    assert (fact.activation, fact.modifiers["executable"]) == (0.25, False)
    assert copy.get_settings() == engine.get_settings()
    assert engine.import_bytes(engine.export_bytes()).added == v1.ImportCounts()


def test_any_cut_or_flipped_byte_stores_nothing(engine):
    engine.add_edge("Ada", "London", "born in")
    file, copy = engine.export_bytes(), STGEngine()
    cuts = (file[:end] for end in range(len(file)))
    flips = (file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :] for at in range(len(file)))
    for damaged in itertools.chain(cuts, flips, [file + b"\0"]):
        with pytest.raises(DamagedStoreError):
            copy.import_bytes(damaged, name="memory.stgx")
    assert len(copy) == 0


def test_files_of_save_and_export_both_load_and_import(engine, tmp_path, clock):
    engine.remember("The kiln is hot.")
    engine.save(tmp_path / "a.stg")
    engine.export_file(tmp_path / "a.stgx")
    for path in tmp_path / "a.stg", tmp_path / "a.stgx":
        with STGEngine.open(tmp_path / f"copy{path.suffix}.db", clock=clock) as copy:
            copy.import_file(path)
        assert (
            STGEngine.load(tmp_path / f"copy{path.suffix}.db", clock=clock).dump() == engine.dump()
        )
        assert STGEngine.load(path, clock=clock).dump() == engine.dump()


def test_an_export_does_not_overwrite_a_file_of_another_kind(engine, tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("Mine.")
    with pytest.raises(InvalidArgumentError, match="stgx, stl or graphml"):
        engine.export_file(path)
    assert path.read_text() == "Mine."


@QUICK
@given(LIVES)
def test_stl_passes_the_reference_parser_and_keeps_what_is_current(steps):
    def current(memory):
        facts = memory.dump({"kind": "fact", "superseded": False})
        return {(it.source.name, it.relation, it.target.name) for it in facts}

    clock = Clock()
    memory, copy = lived(steps, clock), STGEngine(clock=clock)
    text = memory.export_bytes("stl")
    assert not stl_parser.parse(text.decode()).errors
    copy.import_bytes(text + b"\n", "stl")
    assert current(copy) == current(memory)


@given(
    st.text(st.sampled_from('ab"\\ #,)=é'), min_size=1),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_stl_keeps_any_value(text, number):
    memory, copy = STGEngine(), STGEngine()
    memory.add_edge(
        "A b", "C", modifiers={"note": text, "n": number, "on": True, "version": "1.10"}
    )
    exported = memory.export_bytes("stl")
    assert len(stl_parser.parse(exported.decode()).statements) == 1
    copy.import_bytes(exported)
    (got,), (fact,) = copy.dump(), memory.dump()
    assert got.time == fact.time
    modifiers = plain(got.modifiers)
    assert (modifiers["note"], float(modifiers["n"])) == (text, number)
    assert (modifiers["on"], modifiers["version"]) == (True, "1.10")


def test_stl_says_what_it_could_not_hold(engine, tmp_path):
    engine.add_edge("a] -> [b", "12:30", modifiers={"my key": "one\n[X] -> [Y]"})
    engine.remember("Hello.")
    assert sorted(engine.export_file(tmp_path / "a.stl")) == [
        "Episodes and states left out: 1.",
        "Keys respelled: 1.",
        "Line breaks written as spaces: 1.",
        "Names respelled: 2.",
    ]
    assert STGEngine().import_file(tmp_path / "a.stl").added.facts == 1


def test_graphml_holds_nodes_facts_and_links(engine):
    fact = engine.add_edge("Ada", "<London>", "born & raised", 0.9, source_namespace="Person")
    episode = engine.remember("She rang a bell\a.", about="Ada")
    engine.write([items.link(episode, "<London>", -0.5)])

    graph = networkx.read_graphml(io.BytesIO(engine.export_bytes("graphml")), force_multigraph=True)

    labels = networkx.get_node_attributes(graph, "label")
    edges = {
        it["kind"]: (labels[a], labels[b], key, it)
        for a, b, key, it in graph.edges(keys=True, data=True)
    }
    assert edges["fact"][:3] == ("Person:Ada", "<London>", fact)
    assert (edges["fact"][3]["relation"], edges["fact"][3]["confidence"]) == ("born & raised", 0.9)
    assert edges["about"][:2] == ("She rang a bell\ufffd.", "Person:Ada")
    assert edges["link"][3]["weight"] == -0.5
