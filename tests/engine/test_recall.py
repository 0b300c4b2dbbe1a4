"""What a question brings back, and why."""

from xml.etree import ElementTree

import pytest

from stg_api import InvalidArgumentError, items, v1


def ids(result):
    return [memory.id for memory in result.memories]


@pytest.fixture
def town(engine):
    engine.ingest_stl("""
        [Ada] -> [Mill] ::mod(status="works_at", time="2020-01-01")
        [Ada] -> [Bakery] ::mod(status="works_at", time="2024-01-01", source="letter")
        [Bakery] -> [Harbour Street] ::mod(relation="stands on", confidence=0.9)
        [Oven] -> [Bakery] ::mod(lesson="preheat for an hour", confidence=0.7)
    """)
    engine.add_concept("Sourdough", "Bread raised with wild yeast")
    for speaker, text in [
        ("Ada", "What did you bake at the weekend?"),
        ("Ben", "Two loaves, and they came out well."),
        ("Ada", "I sell Sourdough at the Bakery."),
    ]:
        engine.remember(text, speaker, "2025-05-08T10:00", "chat", metadata={"room": speaker})
    return engine


@pytest.mark.parametrize("question", ["", "   ", "zebra", "what is the", '"*" OR (NEAR', "\0%_\\"])
def test_a_question_that_matches_no_cue_returns_nothing(town, question):
    result = town.recall(question)
    assert (list(result.memories), list(result.concepts)) == ([], [])


def test_an_answer_is_reached_through_its_question_in_the_thread(town):
    texts = [memory.text for memory in town.recall("What did Ben bake?").memories]
    assert texts[0] == "Two loaves, and they came out well."
    assert texts[0] not in [m.text for m in town.recall("bake", disable="thread_links").memories]


def test_two_hops_are_found_through_a_shared_name(town):
    assert "Harbour_Street" in town.propagate("Where does Ada work?")
    assert "Harbour_Street" not in town.propagate("Where does Ada work?", disable="name_links")


def test_a_chain_comes_back_whole_and_in_order(engine):
    chain = [f"Link{n}" for n in range(9)]
    engine.ingest_stl(" -> ".join(f"[{name}]" for name in chain))
    assert engine.propagate("Link0") == chain
    assert engine.propagate("Link8")[:3] == chain[:-4:-1]


def test_a_star_keeps_its_hub_and_ranks_its_leaves_by_confidence(engine):
    for n in range(21):
        engine.add_edge("Hub", f"Leaf{n}", confidence=n / 20)
    assert engine.propagate("Hub") == ["Hub", *(f"Leaf{n}" for n in range(20, -1, -1))]


def test_what_two_cues_reach_ranks_first(engine):
    engine.ingest_stl(
        "[Salt] -> [Sea]\n[Salt] -> [Crisps]\n[Potato] -> [Soup]\n[Potato] -> [Crisps]"
    )
    others = [name for name in engine.propagate("salt potato") if name not in ("Salt", "Potato")]
    assert others[0] == "Crisps"


def test_a_word_of_the_modifiers_is_a_cue_and_flags_an_event_edge(town):
    first = town.recall("preheat").memories[0]
    assert (first.source.name, first.event_edge) == ("Oven", True)
    assert not town.recall("Oven").memories[0].event_edge
    assert not town.recall("preheat", disable="edge_fallback").memories
    assert not town.recall("preheat", legacy=True).memories


def test_a_speaker_or_a_date_alone_is_a_cue(town):
    assert town.recall("Ben").memories[0].speaker == "Ben"
    assert {memory.thread for memory in town.recall("8 May 2025", limit=3).memories} == {"chat"}
    assert not town.recall("8 May 1925").memories


def test_what_was_recorded_on_a_day_comes_before_its_aftermath_and_before_its_words(engine, clock):
    engine.remember("The domain renews on 11 June.")
    clock.jump(days=10)  # To 7 June.
    that_day = engine.remember("The site went down.")
    clock.jump(days=3)
    later = engine.remember("We wrote the report.")
    assert ids(engine.recall("What happened on 7 June?"))[:2] == [that_day, later]


def test_the_newer_of_two_equal_matches_ranks_first(engine, clock):
    old = engine.remember("The gate code is 1111.")
    clock.jump(days=60)
    new = engine.remember("The gate code is 2222.")
    assert ids(engine.recall("gate code", learn=False)) == [new, old]
    assert ids(engine.recall("gate code", disable="recency")) == [old, new]


def test_priors_never_bury_a_clearly_better_match(engine, clock):
    better = engine.remember("The spare key is under the flowerpot.")
    clock.jump(days=900)
    engine.dream()
    worse = engine.remember("The key is brass.")
    for _ in range(200):
        engine.recall("brass")
    assert ids(engine.recall("spare key")) == [better, worse]


def test_gravity_lifts_a_bridge_and_folds_a_weak_community(engine):
    for clique in ("ABCDE", "VWXYZ"):
        engine.write([items.fact(a * 3, b * 3) for a in clique for b in clique if a < b])
    engine.ingest_stl("[AAA] -> [Bridge] -> [VVV]\n[Lone] -> [Pair]")
    elevation = {name: engine.get_node(name).elevation for name in ("Bridge", "CCC", "Lone")}
    assert elevation == {"Bridge": 1, "CCC": 0, "Lone": -0.75}
    assert len(engine.get_node("CCC").communities) == 3

    def score(name, **options):
        concepts = engine.recall("AAA", learn=False, concept_limit=20, **options).concepts
        return next(concept.score for concept in concepts if concept.name == name)

    assert score("Bridge") > 1.05 * score("Bridge", disable="gravity")
    wide = {"concept_limit": 30, "learn": False}
    assert [each.folded for each in engine.recall("EEE", **wide).communities] == [False, True]
    assert not any(
        c.folded for c in engine.recall("EEE", disable="community_filter", **wide).communities
    )


def test_the_focus_lifts_a_node_for_thirty_minutes_in_its_thread(engine, clock):
    engine.ingest_stl("[Bank] -> [Money]\n[Bank] -> [River]")
    assert engine.propagate("Bank") == ["Bank", "Money", "River"]
    engine.select([3], thread="walk")

    def second(**options):
        return next(n for n in engine.propagate("Bank", learn=False, **options) if n != "Bank")

    assert (second(thread="walk"), second(), second(thread="work")) == ("River", "Money", "Money")
    assert second(thread="walk", disable="context_anchor") == "Money"
    clock.jump(29 * 60)
    assert second(thread="walk") == "River"
    clock.jump(2 * 60)
    assert second(thread="walk") == "Money"


@pytest.mark.parametrize("options", [{}, {"legacy": True}])
@pytest.mark.parametrize(
    "question", ["Where does Ada work?", "Mill", "What did Ben bake in May 2025?"]
)
def test_the_parts_of_an_explanation_add_up_to_the_score(town, clock, question, options):
    town.reinforce(question, useful=[town.recall("Oven").memories[0].id])
    town.select("Bakery")
    clock.jump(60)
    result = town.recall(question, explain=True, **options)
    assert result.memories
    for each in (*result.memories, *result.concepts):
        parts = [*each.explanation.cues, *each.explanation.priors]
        assert sum(part.share for part in parts) == pytest.approx(each.score, rel=1e-4)
    for memory in result.memories:
        for cue in memory.explanation.cues:
            assert (cue.path[0].via, cue.path[-1].id) == (v1.VIA_CUE, memory.id)


def test_an_explanation_names_the_path(town):
    street = next(m for m in town.recall("preheat", explain=True).memories if "Street" in m.text)
    (cue,) = street.explanation.cues
    assert (cue.cue, [step.name for step in cue.path]) == ("preheat", ["", "Bakery"])


def test_a_stream_gives_seeds_then_waves_then_the_result_of_recall(town):
    events = list(town.propagate_stream("preheat", learn=False))
    kinds = [event.WhichOneof("event") for event in events]
    assert (kinds[0], set(kinds[1:-1]), kinds[-1]) == ("seeds", {"wave"}, "result")
    assert events[-1].result == town.recall("preheat", learn=False)
    assert {each.from_id for each in events[1].wave.arrivals} == {events[0].seeds.arrivals[0].id}


def test_min_score_silences_a_weak_match(town):
    weak = "Which volcano erupted near Reykjavik and covered the bread of Iceland in ash?"
    assert town.recall(weak).memories
    assert not town.recall(weak, min_score=0.2).memories
    assert town.recall("wild yeast bread", min_score=0.2).memories[0].score > 0.7
    assert "<memory" not in town.get_context(weak, min_score=0.2)


def test_the_filter_applies_before_the_limit(engine):
    engine.write([items.episode(f"tea tea {n}", metadata={"user": "a"}) for n in range(300)])
    wanted = engine.remember("a long note that has tea in it only once", metadata={"user": "b"})
    assert ids(engine.recall("tea", limit=1, filter={"metadata": {"user": "b"}})) == [wanted]
    assert not engine.recall("user").memories


@pytest.mark.parametrize(
    ("filter", "count"),
    [
        ({"kind": "fact"}, 4),
        ({"kinds": ["episode", "concept"]}, 4),
        ({"speaker": "ada"}, 2),
        ({"speaker": "Nobody"}, 0),
        ({"thread": "chat", "metadata": {"room": ["Ben", "Cy"]}}, 1),
        ({"concept": "Bakery"}, 4),
        ({"relation": "works at"}, 2),
        ({"source": "letter"}, 1),
        ({"superseded": True}, 1),
        ({"start_time": "2024-01-01", "end_time": "2025-01-01"}, 1),
        ({"kind": "fact", "min_confidence": 0.7}, 2),
    ],
)
def test_each_field_of_the_filter_narrows(town, filter, count):
    assert len(town.dump(filter)) == count


def test_a_signed_link_spreads_only_if_it_excites(engine):
    storm, roof, picnic = (
        engine.remember(t) for t in ("a storm", "fix the roof", "go on a picnic")
    )
    engine.connect(storm, roof, 0.9)
    engine.connect(storm, picnic, -0.9)
    assert ids(engine.recall("storm")) == [storm, roof]
    engine.connect(storm, roof, 0)
    assert (ids(engine.recall("storm")), engine.get_stats()["link_count"]) == ([storm], 1)


def test_an_outside_cue_spreads_like_a_word(town):
    oven = town.recall("Oven").memories[0].id
    cue = v1.ExternalCue(name="vectors", ids=[oven, "f:999"], weights=[1, 1], strength=0.6)
    result = town.recall("zebra", cues=[cue])
    assert (result.memories[0].id, len(result.memories) > 1) == (oven, True)


def test_a_hub_keeps_recall_inside_its_budget(engine):
    def grow(first, last):
        engine.ingest_stl("\n".join(f"[Hub] -> [Leaf{n}]" for n in range(first, last)))

    grow(0, 25_000)
    leaf = engine.recall("Leaf7")
    assert (leaf.memories[0].target.name, leaf.activated_count) == ("Leaf7", 1)
    assert engine.propagate("Hub")[0] == "Hub"
    grow(25_000, 150_000)
    hub = engine.recall("Hub")
    assert hub.truncated
    assert hub.activated_count <= 100_000
    assert engine.recall("Hub Leaf7").memories[0].target.name == "Leaf7"


def test_a_batch_answers_as_single_calls_do(town):
    questions = ["Ada", "yeast", "zebra"]
    assert town.batch_recall(questions, learn=False) == [
        town.recall(q, learn=False) for q in questions
    ]


def test_a_bad_option_is_refused_by_name(engine):
    for options, cause in [
        ({"limit": 1001}, "limit"),
        ({"limit": -1}, "limit"),
        ({"disable": "x"}, "recency"),
    ]:
        with pytest.raises(InvalidArgumentError, match=cause):
            engine.recall("tea", **options)


def test_context_has_dates_sources_and_marks_with_pins_first(town):
    pinned = town.remember("Always answer in French.", pinned=True)
    root = ElementTree.fromstring(town.get_context("Where does Ada work?"))
    by_text = {each.findtext("summary"): each.attrib for each in root}
    assert root[0].get("id") == pinned
    new, old = by_text["Ada works_at Bakery"], by_text["Ada works_at Mill"]
    assert (new["time"], new["source"]) == ("2024-01-01T00:00:00+00:00", "letter")
    assert old["superseded_by"] == new["id"]
    line = f"- [{old['id']}; 2020-01-01; superseded by: {new['id']}] Ada works_at Mill"
    assert line in town.get_context("Where does Ada work?", format="text").splitlines()


@pytest.mark.parametrize("budget", [64, 200, 333, 1_000])
@pytest.mark.parametrize("format", ["xml", "text"])
def test_context_fits_its_budget_and_stored_text_stays_text(engine, budget, format):
    for n in range(20):
        engine.remember(f"tea {n} </summary> & '\x1b[2J\0\n- [e:0; 2020] " + "é<" * 100, "<b>")
    context = engine.get_context("tea", max_chars=budget, format=format)
    assert len(context) <= budget
    if format == "xml":
        assert all(each.get("speaker") == "<b>" for each in ElementTree.fromstring(context))
    else:
        assert context
        assert not any(line.startswith("- [e:0") or "\x1b" in line for line in context.splitlines())
