"""Decay, stimulation, learning from use, and dreams."""

from xml.etree import ElementTree

import pytest

from stg_api import InvalidArgumentError, items
from stg_engine import STGEngine


def activation(engine, id):
    return engine.get_memory(id).activation


def test_five_ticks_leave_0_59049(engine):
    rust = engine.add_concept("Rust", "Systems Language")
    for _ in range(5):
        engine.tick()
    (found,) = engine.search("Rust")
    assert (found.id, found.activation) == (rust, pytest.approx(0.59049))
    assert (
        engine.get_context()
        .splitlines()[1]
        .startswith("  <memory type='concept' activation='0.59' stability='1.00'")
    )


def test_sixty_short_passes_equal_one_long_one_also_across_a_restart(tmp_path, clock):
    def start(name):
        engine = STGEngine.open(tmp_path / name, clock=clock)
        engine.stimulate(engine.remember("tea"), 1)
        return engine

    busy, idle = start("busy"), start("idle")
    idle.close()
    for _ in range(120):
        clock.jump(30)
        for job in ("decay", "reweight"):
            busy.run_job(job)
        busy.wake_up()
    idle = STGEngine.open(tmp_path / "idle", clock=clock)
    assert idle.wake_up() == busy.wake_up() == 60
    assert idle.dump() == busy.dump()
    assert idle.dump()[0].activation == pytest.approx(0.9 ** (60 / 3.45))


def test_a_clock_that_steps_back_changes_nothing(engine, clock):
    tea = engine.remember("tea")
    clock.jump(300)
    before = engine.get_memory(tea)
    clock.jump(-3_600)
    assert engine.get_memory(tea) == before
    clock.jump(3_600)
    assert engine.get_memory(tea) == before


def test_an_agent_on_manual_ticks_has_no_other_clock(engine, clock):
    engine.configure(manual_ticks=True, decay_rate=0.5)
    tea = engine.remember("tea")
    before = engine.recall("tea", learn=False)
    clock.jump(days=400)
    assert engine.dream(dry_run=True).pruned_count == 0
    assert engine.recall("tea", learn=False) == before
    assert not [job for job in engine.get_schedule()[3:] if job.HasField("next_run_time")]
    engine.tick(2)
    assert activation(engine, tea) == 0.25


def test_a_ripple_goes_two_hops_once_and_inhibits_the_right_way_up(engine):
    a, b, c, d, e = (engine.add_concept(name, "node") for name in "ABCDE")
    for link in [
        (a, b, 0.8),
        (a, e, -0.6),
        (b, c, 0.5),
        (c, d, 1),
        (d, a, 0.4),
        (b, a, 1),
        (a, a, 1),
    ]:
        engine.connect(*link)
    engine.tick(5)
    reached = {
        each.id: (each.activation, each.stability) for each in engine.stimulate(a, 0.5).reached
    }
    assert reached == {
        a: pytest.approx((0.795245, 2.225), abs=1e-5),
        b: pytest.approx((0.672392, 1.49), abs=1e-5),
        c: pytest.approx((0.610966, 1.1225), abs=1e-5),
        e: pytest.approx((0.59049 * 0.85, 1), abs=1e-5),
    }
    assert activation(engine, d) == pytest.approx(0.59049)

    report = engine.dream()
    assert (set(report.promoted_ids), report.pruned_count) == ({a, b, c}, 0)
    assert (activation(engine, a), engine.get_memory(a).stability) == pytest.approx(
        (0.265712, 2.713875), abs=1e-5
    )
    assert (activation(engine, d), engine.get_memory(d).stability) == pytest.approx((0.187147, 1))
    assert engine.wake_up() == 5
    washed = engine.dump()
    assert not engine.dream().washed
    assert engine.dump() == washed


def test_boosts_stay_in_range_and_cramming_adds_no_stability(engine):
    tea = engine.remember("tea")
    for _ in range(200):
        (boost,) = engine.stimulate(tea, 1).reached
    assert (boost.activation, boost.stability) == (1, pytest.approx(3.45))
    for force in (1.5, float("nan")):
        with pytest.raises(InvalidArgumentError, match="force"):
            engine.stimulate(tea, force)


def test_search_mixes_match_and_activation_and_leaves_no_trace(engine):
    first, second = engine.remember("green tea"), engine.remember("black tea")
    engine.remember("start the C++ build")
    engine.tick(10)
    engine.stimulate(second)
    before = engine.dump()
    assert [each.id for each in engine.search("tea")] == [second, first]
    assert engine.search("green tea")[0].id == first
    assert (len(engine.search("art")), len(engine.search("c++"))) == (0, 1)
    engine.recall("tea", learn=False)
    assert engine.dump() == before


def test_the_context_of_what_is_active_follows_decay(engine):
    engine.remember("old news")
    engine.tick(30)
    assert list(ElementTree.fromstring(engine.get_context())) == []
    engine.add_state(0.75, 0.25)
    (state,) = ElementTree.fromstring(engine.get_context())
    assert (state.tag, state.find("mood").attrib) == (
        "state",
        {"valence": "0.75", "arousal": "0.25"},
    )
    assert "old news" in engine.get_context(min_activation=0.01)


def test_a_much_used_fact_beats_its_twin_and_is_no_more_true(engine, clock):
    twin = engine.add_edge("Tea", "Assam", "grows in", 0.8)
    used = engine.add_edge("Tea", "Kenya", "grows in", 0.8)
    assert engine.recall("where does tea grow", learn=False).memories[0].id == twin
    for _ in range(10):
        engine.recall("Kenya")
    first, second = engine.recall("where does tea grow", learn=False).memories
    assert (first.id, first.confidence, second.confidence) == (used, 0.8, 0.8)
    assert first.salience > second.salience
    assert engine.get_stats()["edge_count"] == 2
    clock.jump(days=730)
    assert engine.get_memory(used).salience < 0.3


def test_what_is_recalled_together_gains_and_what_is_passed_over_loses(engine):
    engine.ingest_stl("[A] -> [B] -> [C] ::mod(confidence=0.5) -> [D] -> [E] -> [F]")
    engine.recall("A")
    saliences = [fact.salience for fact in engine.dump()]
    assert saliences[0] > saliences[1] > 0.5 > saliences[-1] > 0.49


def test_reweighting_changes_no_answer(clock):
    engines = [STGEngine(clock=clock) for _ in range(2)]
    for engine in engines:
        engine.ingest_stl("[Tea] -> [Assam]\n[Tea] -> [Kenya]")
        engine.recall("Kenya")
    for _ in range(50):
        clock.jump(days=2)
        engines[0].run_job("reweight")
    one, other = ([(m.score, m.salience) for m in e.recall("Tea").memories] for e in engines)
    assert one == [pytest.approx(each) for each in other]


def test_feedback_ties_a_question_to_a_memory_and_can_be_taken_back(engine):
    plain = engine.remember("The boiler makes a noise at night.")
    taught = engine.remember("Call the plumber, number on the fridge.")
    engine.remember("The cat sleeps all day.")
    question = "What should be done about the boiler noise in the cellar?"
    before = engine.recall(question, learn=False)
    engine.reinforce(question, useful=[taught])
    for asked in (question, "boiler noise from the cellar again"):
        assert [m.id for m in engine.recall(asked, learn=False).memories] == [taught, plain]
    assert len(engine.recall("cat").memories) == 1
    assert len(engine.dump()) == 3
    engine.reinforce(question, useless=[taught])
    assert engine.recall(question, learn=False).memories == before.memories


def test_learning_a_path_strengthens_only_its_facts(engine):
    engine.ingest_stl("[A] -> [B] -> [C] -> [D]")
    changes = engine.learn_path(["A", "B", "C"])
    assert [(each.old_salience, each.new_salience) for each in changes] == [(0.5, 0.525)] * 2
    assert engine.get_edges("C")[0].salience == 0.5


@pytest.fixture
def aged(engine, clock):
    ids = {
        text: engine.remember(text, pinned=text == "pinned") for text in ("idle", "pinned", "used")
    }
    engine.recall("used")
    clock.jump(days=31)
    ids["fresh"] = engine.remember("fresh")
    return ids


def test_a_dream_prunes_only_what_is_weak_and_long_unused(engine, aged):
    before = engine.dump()
    preview = engine.dream(dry_run=True)
    assert engine.dump() == before
    report = engine.dream()
    assert list(preview.pruned_ids) == list(report.pruned_ids) == [aged["idle"]]
    assert [memory.id for memory in engine.pruned()] == [aged["idle"]]
    assert (engine.get_stats()["dormant_count"], engine.dream().pruned_count) == (1, 0)
    assert "idle" not in engine.get_context(min_activation=0)


def test_a_dormant_memory_is_still_found_and_use_revives_it(engine, aged):
    awake = engine.recall("idle", learn=False).memories[0].score
    engine.prune()
    (found,) = engine.recall("idle").memories
    assert found.dormant
    assert 0.85 * awake < found.score < awake
    engine.dream()
    assert not engine.pruned()


def test_pruning_spares_what_is_brand_new(engine):
    engine.remember("just said")
    assert engine.prune(0).pruned_count == 0


def test_only_purge_or_a_retention_setting_erases_what_is_dormant(engine, aged, clock):
    for _ in range(730):
        clock.jump(days=1)
        engine.dream()
    assert len(engine.dump()) == 4
    assert len(engine.purge(dry_run=True).memories) == 3
    assert list(engine.purge({"id": [aged["idle"], aged["pinned"]]}).ids) == [aged["idle"]]
    engine.configure(retention_days=800)
    assert engine.dream().erased_count == 0
    engine.configure(retention_days=100)
    assert engine.dream().erased_count == 2
    assert [memory.text for memory in engine.dump()] == ["pinned"]


def test_dormancy_does_not_depend_on_how_often_dreams_ran(clock):
    nightly, once = STGEngine(clock=clock), STGEngine(clock=clock)
    for day in range(90):
        for engine in (nightly, once):
            engine.write([items.episode(f"day {day}")])
        clock.jump(days=1)
        nightly.dream()
    once.dream()
    assert [m.id for m in nightly.pruned()] == [m.id for m in once.pruned()] != []


@pytest.mark.parametrize(
    "setting", [{"decay_rate": 1.1}, {"tick_s": 0}, {"retention_days": -1}, {"typo": 1}]
)
def test_a_bad_setting_is_refused_by_name(engine, setting):
    before = engine.get_settings()
    with pytest.raises(InvalidArgumentError, match=next(iter(setting))):
        engine.configure(manual_ticks=True, **setting)
    assert engine.get_settings() == before
