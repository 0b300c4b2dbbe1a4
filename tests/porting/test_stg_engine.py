"""Files of stg-engine, compared with what its own loader reports of them."""

import json
import shutil
from contextlib import closing

import apsw
import pytest

from stg_api import DamagedStoreError, plain, v1
from stg_engine import STGEngine

RELEASES = ["0.3.0a2", "0.5.0a6", "0.6.0a1"]
MARK = {"superseded_at", "superseded_by", "suspected_supersede"}


@pytest.fixture(params=RELEASES)
def sample(request, shared):
    return shared / "data" / "stg-files" / f"stg-engine-{request.param}.stg"


@pytest.fixture
def edited(shared, tmp_path):
    """Gives the newest sample after some SQL."""

    def edit(sql):
        path = tmp_path / "memory.stg"
        shutil.copyfile(shared / "data" / "stg-files" / "stg-engine-0.6.0a1.stg", path)
        with closing(apsw.Connection(str(path))) as db:
            db.execute(sql)
        return path

    return edit


def expected(sample):
    return json.loads(sample.with_suffix(".expected.json").read_text())


def current(memory, source):
    return [it.target.name for it in memory.get_edges(source) if not it.superseded_by]


def lives_in(target, created_at, **mark):
    modifiers = json.dumps({"status": "lives_in", **mark})
    return f"""INSERT INTO edges (source, target, modifiers_json, created_at)
               VALUES ('Ivo', '{target}', '{modifiers}', {created_at});"""


@pytest.mark.parametrize("is_empty", [True, False])
def test_every_real_fact_arrives_with_its_numbers_and_true_mark(engine, sample, is_empty):
    if not is_empty:
        engine.remember("Something else.")
    edges = expected(sample)["edges"]
    real = [it for it in edges if it["modifiers"].get("edge_class") != "virtual"]
    wanted = [it for it in real if it["modifiers"].get("action") != "intrinsic_properties"]

    report = engine.import_file(sample)

    facts = engine.dump({"kind": "fact"})
    assert report.added.facts == len(facts) == len(wanted) == 13
    assert report.left_out == {"virtual edges": len(edges) - len(real), "logged queries": 5}
    for fact, edge in zip(facts, wanted, strict=True):
        assert (fact.source.name, fact.target.name) == (edge["source"], edge["target"])
        assert (fact.confidence, fact.salience) == (edge["confidence"], edge["salience"])
        assert fact.time.seconds == edge["created_at"]
        got = {"strength": 0.5, **plain(fact.modifiers), "source": "".join(fact.sources)}
        given = edge["modifiers"] | {
            it: edge[it] for it in ("rule", "time", "strength") if edge[it]
        }
        for name in given.keys() - MARK - {"executable"}:
            assert got[name] == given[name]
    assert [it.text for it in facts if it.superseded_by] == ["Person:Mira lives_in Place:Lisbon"]


def test_nodes_attributes_aliases_and_audit_rows_arrive(engine, sample):
    wanted = expected(sample)
    engine.import_file(sample)

    concepts = {it.name: it for it in engine.query().concepts}
    namespaces = {it["name"]: it["namespace"] or "" for it in wanted["nodes"]}
    assert {name: it.namespace for name, it in concepts.items()} == namespaces
    assert {name: plain(it.attributes) for name, it in concepts.items() if it.attributes} == {
        "Ada_Lovelace": {"born": 1815, "fields": ["mathematics", "writing"]},
        "Moss_Garden": {"release_year": 2021, "genre": "puzzle", "price": "9.99"},
    }
    aliases = {it.alias: it.concept.name for it in engine.aliases()}
    assert aliases == {"countess_lovelace": "Ada_Lovelace", "诗仙": "李白"}
    runs = engine.call(v1.SkillServiceHistoryRequest(), v1.SkillServiceHistoryResponse).runs
    assert [(it.id, it.start_time.seconds, it.path, list(it.args)) for it in runs] == [
        (it["invocation_id"], it["timestamp"], it["path"], [it["args_preview"]])
        for it in wanted["skill_invocations"] or []
    ]


def test_a_skill_arrives_off_and_stays_on_once_switched_on(engine, sample):
    def is_on():
        request = v1.SkillServiceGetRequest(name="Greet")
        return engine.call(request, v1.SkillServiceGetResponse).skill.executable

    report = engine.import_file(sample)
    assert report.skills_switched_off == ["Greet"]
    assert "stg skill configure NAME --executable" in report.notes[-1]
    assert not is_on()

    request = v1.SkillServiceConfigureRequest(name="Greet", executable=True)
    engine.call(request, v1.SkillServiceConfigureResponse)
    again = engine.import_file(sample)
    assert (again.added, again.skills_switched_off) == (v1.ImportCounts(), [])
    assert is_on()


def test_a_second_import_changes_nothing(engine, sample, clock):
    first = engine.import_file(sample)
    clock.jump(days=3)
    second = engine.import_file(sample)
    assert (second.added, second.present) == (v1.ImportCounts(), first.added)
    assert (second.revision, second.conflicts) == (first.revision, 0)


def test_load_reads_the_file_and_leaves_it_alone(sample, tmp_path):
    path = tmp_path / "memory.stg"
    shutil.copyfile(sample, path)
    engine = STGEngine.load(path)
    assert "Zürich" in engine.recall("Where does Mira live?").memories[0].text
    assert path.read_bytes() == sample.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_a_later_save_of_the_same_file_adds_only_what_is_new(engine, edited):
    engine.import_file(edited(lives_in("Oslo", 1e9)))
    moved = lives_in("Oslo", 1e9, superseded_by="Rome", superseded_at=1.1e9) + lives_in(
        "Rome", 1.1e9
    )
    report = engine.import_file(edited("UPDATE edges SET id = id + 100, salience = 0.3;" + moved))
    assert report.added == v1.ImportCounts(facts=1, concepts=1)
    assert current(engine, "Ivo") == ["Rome"]


@pytest.mark.parametrize(
    ("rows", "stands"),
    [
        (lives_in("Oslo", 1e9) + lives_in("Rome", 1e9 + 30), ["Oslo", "Rome"]),
        (
            lives_in("Oslo", 0, superseded_by="Rome", superseded_at=1e9) + lives_in("Rome", 1e9),
            ["Rome"],
        ),
        (
            lives_in("Oslo", 1.1e9, superseded_by="Rome", superseded_at=1e9)
            + lives_in("Rome", 1e9),
            ["Oslo"],
        ),
    ],
    ids=["written together", "of unknown age", "back-filled"],
)
def test_what_is_current_follows_the_true_marks(engine, edited, rows, stands):
    engine.import_file(edited(rows))
    assert current(engine, "Ivo") == stands


def test_odd_rows_arrive_with_nothing_lost(engine, edited):
    odd = '{"certainty": "high", "confidense": 1, "ratio": NaN, "serial": 12345678901234567890}'
    values = f"'Ivo', '{'x' * 300}', 0, '{odd}'"
    row = f"INSERT INTO edges (source, target, confidence, modifiers_json) VALUES ({values});"
    engine.import_file(edited(2 * row + "INSERT INTO aliases VALUES ('ghost', 'pruned', 0)"))

    fact, repeat = engine.get_edges("Ivo")
    assert (fact.confidence, repeat.modifiers) == (0, fact.modifiers)
    assert plain(fact.modifiers).items() >= {
        ("certainty_as_written", "high"),
        ("confidense_as_written", 1),
        ("ratio", "NaN"),
        ("serial", "12345678901234567890"),
    }
    assert plain(engine.get_node(fact.target.id).attributes) == {"full_name": "x" * 300}
    assert engine.get_node("ghost").name == "pruned"


def test_an_early_schema_and_its_records_arrive(engine, edited):
    engine.import_file(
        edited("""
            DROP TABLE aliases; DROP TABLE skill_invocations;
            CREATE TABLE old AS SELECT source, target, confidence, modifiers_json FROM edges;
            DROP TABLE edges; ALTER TABLE old RENAME TO edges;
            INSERT INTO events (event_id, timestamp, title, description, tags_json)
                VALUES ('e1', '2025-05-06', 'Launch', 'It went well.', '["work"]');
            INSERT INTO belief_evolutions (old_anchor, new_anchor) VALUES ('Logic', 'Magic');
        """)
    )
    assert engine.get_stats()["edge_count"] == 14
    assert current(engine, "Mira") == ["Zürich"]
    (event,) = engine.dump({"kind": "episode"})
    assert (event.text, event.time.ToJsonString()) == (
        "Launch: It went well.",
        "2025-05-06T00:00:00Z",
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda edited: edited("SELECT 1").read_bytes()[:-100],
        lambda edited: edited("SELECT 1").read_bytes()[:-8_192],
        lambda edited: edited("UPDATE edges SET modifiers_json = '{' WHERE id = 16").read_bytes(),
        lambda edited: edited("UPDATE edges SET confidence = 'much' WHERE id = 16").read_bytes(),
        lambda edited: edited("DROP TABLE edges").read_bytes(),
        lambda edited: b"not a database",
    ],
)
def test_a_damaged_file_stores_nothing(engine, edited, damage):
    with pytest.raises(DamagedStoreError, match=r"^old\.stg: "):
        engine.import_bytes(damage(edited), name="old.stg")
    assert len(engine) == 0
