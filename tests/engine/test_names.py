"""Which concept a name means, and which names find each other."""

import pytest

from stg_api import AlreadyExistsError, InvalidArgumentError, NodeNotFoundError, items, plain

NAMES = [
    *("C", "C++", "C#", "F#", "C--", "Node.js", "Vue.js", "GPT4", "GPT5", "A", "The Who"),
    *(
        "Москва",
        "Чайник",
        "Ατμός",
        "北京",
        "南京",
        "绿茶",
        "ラーメン",
        "김치",
        "김밥",
        "हिन्दी",
        "हाथी",
    ),
    *("น้ำ", "ข้าว", "كِتَاب", "שלום", "Zürich", "🚀", "🎉", "+++", "3.11", "3.12", "__slots__"),
]


def test_names_find_themselves_and_not_each_other(engine):
    for index, name in enumerate(NAMES):
        engine.add_edge(name, f"partner{index}")
    for index, name in enumerate(NAMES):
        assert engine.propagate(name) == [name, f"partner{index}"]
        assert engine.get_node(name).name == name


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("Is C++ fast?", "C++"),
        ("what about c#, then", "C#"),
        ("who uses (node.js)?", "Node.js"),
        ("flights to zurich", "Zürich"),
        ("МОСКВА сегодня", "Москва"),
        ("我想去北京玩", "北京"),
        ("김치를 좋아해요", "김치"),
        ("ชอบกินข้าวมาก", "ข้าว"),
        ("هذا كتاب جيد", "كِتَاب"),
    ],
)
def test_a_name_is_found_inside_a_question(engine, question, found):
    for index, name in enumerate(NAMES):
        engine.add_edge(name, f"partner{index}")
    assert engine.propagate(question)[0] == found


@pytest.mark.parametrize(
    ("sentence", "word"),
    [
        ("我每天早上都喝绿茶和咖啡", "绿茶"),
        ("昨日はラーメンを食べました", "ラーメン"),
        ("she keeps the spare key under the blue flowerpot", "Flowerpots"),
        ("Мы поехали в Казань на поезде", "казань"),
        ("Cafe\u0301 au lait, please", "café"),
    ],
)
def test_a_word_is_found_inside_a_sentence(engine, sentence, word):
    engine.remember("他喜欢红茶")
    wanted = engine.remember(sentence)
    assert [memory.id for memory in engine.recall(word).memories] == [wanted]


def test_case_and_separators_make_one_concept_with_its_first_spelling(engine):
    engine.add_edge("Cold Brew", "Ice")
    engine.ingest_stl("[cold-brew] -> [Glass]\n[COLD_BREW] -> [Straw]")
    (node,) = engine.nodes("cold brew")
    assert (node.concept.name, len(node.outgoing)) == ("Cold Brew", 3)


def test_namespaces_keep_namesakes_apart(engine):
    engine.ingest_stl("[Fruit:Apple] -> [Orchard]\n[Company:Apple] -> [Phone]")
    assert engine.propagate("Fruit:Apple") == ["Apple", "Orchard"]
    assert engine.propagate("Orchard") == ["Orchard", "Apple"]
    assert set(engine.propagate("Apple")) == {"Fruit:Apple", "Company:Apple", "Orchard", "Phone"}
    assert engine.recall("the company Apple").memories[0].target.name == "Phone"
    assert [node.concept.namespace for node in engine.nodes("apple")] == ["Fruit", "Company"]


def test_an_ambiguous_bare_name_writes_to_the_bare_concept_and_is_reported(engine):
    engine.ingest_stl("[Fruit:Apple] -> [Orchard]\n[Company:Apple] -> [Phone]")
    (result,) = engine.write([items.fact("Apple", "Pie")]).results
    assert list(result.namesakes) == [
        engine.get_node(f"{n}:Apple").id for n in ("Fruit", "Company")
    ]
    assert engine.get_memory(result.id).source.namespace == ""


def test_a_bare_concept_adopts_its_first_namespace_and_keeps_answering(engine):
    engine.ingest_stl("[Logic] -> [Proof]\n[Topic:Logic] -> [Maths]\n[Logic] -> [Law]")
    (node,) = engine.nodes("Topic:Logic")
    assert len(node.outgoing) == 3


def test_a_write_reaches_a_skill_only_through_its_namespace(engine):
    engine.ingest_stl("[Greet] -> [A]\n[Skill:Greet] -> [B]\n[Skill:Wave] -> [C]\n[Wave] -> [D]")
    engine.add_alias("Hello", "Skill:Greet")
    engine.add_edge("Hello", "E")
    skill_facts = engine.dump({"namespace": "Skill"})
    assert [fact.target.name for fact in skill_facts] == ["B", "C"]


def test_only_stl_splits_a_name_at_a_colon(engine):
    engine.ingest_stl("[Star:Wars] -> [Namespaced]")
    engine.add_edge("Star:Wars", "Literal")
    assert engine.nodes("Star:Wars")[0].outgoing[0].target.name == "Literal"


def test_aliases_work_for_reads_and_writes(engine):
    engine.add_edge("New York", "Bagels")
    visit = engine.remember("We flew to NYC in the rain.")
    engine.add_alias("NYC", "New York")
    engine.add_edge("nyc", "Subway")
    assert engine.propagate("NYC")[0] == engine.get_node("NYC").name == "New York"
    assert engine.paths("NYC", "Bagels").paths
    assert visit in [memory.id for memory in engine.recall("Bagels").memories]
    assert [(each.alias, each.concept.name) for each in engine.aliases()] == [("NYC", "New York")]
    with pytest.raises(AlreadyExistsError):
        engine.add_alias("nyc", "Bagels")
    engine.remove_alias("nyc")
    assert engine.get_node("NYC") is None
    assert visit not in [memory.id for memory in engine.recall("Bagels").memories]


def test_prose_links_to_a_concept_whichever_came_first(clock):
    from stg_engine import STGEngine

    writes = [
        items.episode("met ada at the station"),
        items.episode("Boso the Elder sent a letter."),
        items.fact("Ada", "Boso the Elder", "knows"),
    ]
    for order in (writes, writes[::-1]):
        engine = STGEngine(clock=clock)
        for item in order:
            engine.write([item])
        assert len(engine.recall("station").memories) == 3


def test_attributes_keep_their_types_and_make_no_fact(engine):
    engine.ingest_stl('[Otter] -> [Otter] ::mod(action="intrinsic_properties", legs=4, name="Oz")')
    engine.add_concept("Otter", attributes={"swims": True, "name": None, "eats": ["fish", "crab"]})
    otter = engine.get_node("otter")
    assert plain(otter.attributes) == {"legs": 4, "swims": True, "eats": ["fish", "crab"]}
    assert engine.get_stats()["edge_count"] == 0
    assert "legs: 4" in engine.recall("how many legs has an otter").memories[0].text
    assert engine.query(attributes={"legs": "4"}).concepts[0].name == "Otter"
    assert dict(engine.query().attribute_counts) == {"legs": 1, "swims": 1, "eats": 1}


@pytest.mark.parametrize("name", ["", "  ", "x" * 257])
def test_an_empty_or_endless_name_is_refused(engine, name):
    with pytest.raises(InvalidArgumentError, match="the source"):
        engine.add_edge(name, "B")


def test_an_unknown_name_is_an_error_that_repeats_it(engine):
    with pytest.raises(NodeNotFoundError, match="Nope"):
        engine.nodes("Nope")
