"""The rules that weigh words, names, links and turns. Each must fail with its mechanism off."""

from datetime import UTC, datetime

import pytest

from stg_engine import STGEngine


def found(engine, question, **options):
    return [each.text for each in engine.recall(question, learn=False, **options).memories]


def scores(engine, question, **options):
    memories = engine.recall(question, learn=False, limit=50, **options).memories
    return {each.id: each.score for each in memories}


@pytest.mark.parametrize(
    ("text", "question"),
    [("we bought a kayak", "what did we buy"), ("my mother sails", "what about mom")],
)
def test_another_form_or_word_finds_a_memory(engine, text, question):
    engine.remember(text)
    assert found(engine, question) == [text]
    assert found(engine, question, disable=["related_words"]) == []
    assert found(engine, question, min_score=0.2) == [text]


def test_the_word_itself_beats_a_related_one_and_its_opposite_is_not_found(engine):
    for text in ("my parent sails", "my mother sails", "my father sails"):
        engine.remember(text)
    assert found(engine, "father") == ["my father sails", "my parent sails"]


def test_a_name_is_not_taken_for_a_form_of_a_word(engine):
    engine.remember("they draw maps")
    assert found(engine, "Who is Drew?") == []


def test_a_name_links_to_the_sentence_that_it_opens_in_either_order(clock):
    texts = ["Alice likes tea", "Bob works with Alice"]
    for written in (texts, texts[::-1]):
        engine = STGEngine(clock=clock)
        for text in written:
            engine.remember(text)
        assert found(engine, "tea") == texts
        assert found(engine, "Bob") == texts[::-1]
        assert found(engine, "Bob", disable=["opening_names"]) == texts[1:]
        (cue,) = engine.recall("Bob", explain=True).memories[1].explanation.cues
        assert cue.path[-1].name == "Alice"


def test_a_word_that_only_ever_opens_sentences_links_nothing(engine):
    engine.remember("Later we sailed")
    engine.remember("Later it rained")
    assert found(engine, "sailed") == ["Later we sailed"]


def test_a_forgotten_sentence_takes_its_opening_name_with_it(engine):
    opened = engine.remember("Alice likes tea")
    engine.remember("Bob works with Alice")
    engine.forget([opened])
    assert found(engine, "Bob") == ["Bob works with Alice"]


def test_part_of_a_name_counts_for_less_than_the_whole(engine):
    engine.add_edge("Mary of Guise", "Edinburgh", relation="died in")
    other = engine.add_edge("Mary of Teck", "London", relation="lived in")
    question = "what happened to Mary of Guise"
    assert (
        scores(engine, question)[other] < scores(engine, question, disable=["whole_names"])[other]
    )


def test_the_step_to_the_answer_ranks_above_other_facts_of_its_subject(engine):
    engine.add_edge("Ada", "tea", relation="drinks")
    engine.add_edge("Ada", "Acme", relation="joined")
    engine.add_edge("Acme", "Oslo", relation="headquarters")
    for filler in range(20):
        engine.add_edge(f"Thing{filler}", f"Other{filler}", relation="touches")
    question = "the headquarters of Ada's firm"
    assert ["Acme" in text for text in found(engine, question)] == [True, True, False]
    step = engine.add_edge("Ada", "Acme", relation="joined")
    assert scores(engine, question)[step] > scores(engine, question, disable=["bridges"])[step]


@pytest.mark.parametrize(
    ("question", "weaker", "better"),
    [
        ("kayak", "wow awesome kayak", "patched leaky kayak"),
        ("kayak", "a red kayak?", "a blue kayak."),
        ("When was the kayak sold?", "sold the kayak cheaply", "sold the kayak yesterday"),
        ("Where was the kayak sold?", "sold the kayak in haste", "sold the kayak in Bergen"),
    ],
)
def test_a_turn_that_tells_what_is_asked_ranks_first(engine, question, weaker, better):
    engine.remember(weaker, speaker="Ada")
    engine.remember(better, speaker="Ada")
    assert found(engine, question) == [better, weaker]
    assert found(engine, question, disable=["manner"]) == [weaker, better]


def test_saying_something_first_does_not_beat_saying_it_later(engine):
    for month, city in ((1, "Berlin"), (5, "Lisbon")):
        engine.remember(f"I live in {city}", "Ada", datetime(2026, month, 20, tzinfo=UTC))
    assert found(engine, "Where does Ada live?") == ["I live in Lisbon", "I live in Berlin"]


def test_what_a_speaker_said_on_the_subject_outranks_other_facts_about_them(engine):
    engine.add_edge("Ada", "Oslo", relation="visited")
    engine.remember("Morning, Ada", speaker="Bob")
    engine.remember("my kayak leaks", speaker="Ada")
    told, fact, greeting = found(engine, "Ada's kayak")
    assert (told, "Oslo" in fact, greeting) == ("my kayak leaks", True, "Morning, Ada")


def test_facts_about_a_speaker_still_lead_two_hops(engine):
    engine.remember("good morning", speaker="Ada")
    engine.add_edge("Ada", "Acme", relation="joined")
    for number in range(50):
        engine.add_edge(f"Firm{number}", f"Town{number}", relation="headquarters")
    engine.add_edge("Acme", "Oslo", relation="headquarters")
    assert all("Acme" in text for text in found(engine, "headquarters of Ada's firm")[:2])


def test_reference_text_does_not_bury_what_a_speaker_said(engine):
    engine.remember("we paddled the old kayak around the island at dawn", speaker="Ada")
    for number in range(30):
        engine.remember(f"kayak {number}")
    assert "paddled" in found(engine, "Does Ada own a kayak?")[0]
