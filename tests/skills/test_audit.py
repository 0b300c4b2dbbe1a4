"""The record of attempts: what it keeps, and what an erasure takes from it."""

import queue

import pytest

from stg_api import InvalidArgumentError, v1
from stg_engine import Agent, STGEngine

MARKER = "Zanzibarquux"


def traces(shop):
    """Returns the replies and the files that hold the marker."""
    replies = [*shop.memory.skill_history(), *shop.memory.list_skills()]
    files = [path for path in shop.daemon.home.rglob("*") if path.is_file()]
    return [each for each in replies if MARKER.lower() in str(each).lower()] + [
        path for path in files if MARKER.lower().encode() in path.read_bytes().lower()
    ]


def test_every_attempt_leaves_one_row_and_no_revision(shop):
    shop.add("Greet", "echo hello $1")
    revision = shop.memory.list_memories().revision
    runs = [
        shop.memory.run_skill("Greet", ["Ada"]).run,
        shop.memory.run_skill("Greet", dry_run=True).run,
        shop.memory.run_skill("Missing").run,
    ]
    assert shop.memory.list_memories().revision == revision
    shop.memory.configure_skill("Greet", timeout_s=5)
    assert shop.memory.skill_history() == runs[::-1]
    assert shop.memory.skill_history("Skill:greet", limit=1) == [runs[1]]


def test_a_refusal_is_kept_by_a_default_agent_that_holds_nothing_else(daemon):
    run = daemon.agent().run_skill("Greet").run
    daemon.kill()
    assert daemon.start().agent().skill_history() == [run]


def test_the_audit_is_part_of_a_saved_memory(shop, tmp_path):
    shop.add("Greet", "")
    run = shop.memory.run_skill("Greet", ["Ada"]).run
    shop.memory.save(tmp_path / "first.stg")
    STGEngine.load(tmp_path / "first.stg").save(tmp_path / "second.stg")
    assert STGEngine.load(tmp_path / "second.stg").skill_history() == [run]


def test_long_arguments_are_counted_and_never_cut(shop):
    shop.add("Count", 'printf %s "$2" | wc -c')
    assert int(shop.memory.run_skill("Count", ["short", "x" * 50_000, "last"]).stdout) == 50_000
    [row] = shop.memory.skill_history()
    assert (row.args, row.omitted_args) == (["short"], 2)


def forget_by_id(memory):
    id = memory.remember(f"The password is {MARKER}.")
    return lambda: memory.forget([id])


def replace_by_key(memory):
    memory.remember(f"The password is {MARKER}.", key="password")
    return lambda: memory.remember("It is gone.", key="password", replace=True)


def replace_a_definition(memory):
    memory.add_concept("Password", MARKER, key="password")
    return lambda: memory.add_concept("Password", "gone", key="password", replace=True)


def forget_one_source(memory):
    memory.remember("Tea is hot.", sources=[MARKER, "kettle"])
    return lambda: memory.forget(filter={"sources": [MARKER]})


@pytest.mark.parametrize(
    "prepare", [forget_by_id, replace_by_key, replace_a_definition, forget_one_source]
)
def test_erasing_a_word_erases_the_arguments_that_have_it(shop, prepare):
    shop.add("Greet", "")
    erase = prepare(shop.memory)
    shop.memory.run_skill("Greet", ["Ada", f"--word={MARKER.upper()}"])
    shop.memory.run_skill(MARKER, [f"/notes/{MARKER}.txt"])
    assert traces(shop)
    erase()
    assert traces(shop) == []
    rows = [(row.skill, row.args) for row in shop.memory.skill_history()]
    assert rows == [("[erased]", ["[erased]"]), ("Greet", ["Ada", "[erased]"])]


@pytest.mark.parametrize(
    ("erased", "left"),
    [
        ("Production is fine.", ["wipe the production database", "--token=p@ss9"]),
        ("Wipe.", ["[erased] the production database", "--token=p@ss9"]),
        ("It is p@ss9.", ["wipe the production database", "[erased]"]),
        ("The production database is old.", ["wipe the [erased] [erased]", "--token=p@ss9"]),
    ],
)
def test_an_erasure_takes_from_arguments_only_what_it_erased(shop, erased, left):
    shop.add("Greet", "")
    shop.memory.remember("Production is busy.")
    shop.memory.remember("A database holds rows.")
    shop.memory.run_skill("Greet", ["wipe the production database", "--token=p@ss9"])
    shop.memory.forget([shop.memory.remember(erased)])
    assert shop.memory.skill_history()[0].args == left


def test_forgetting_a_skill_erases_the_text_of_its_rows_even_during_a_run(shop):
    (shop.root / f"{MARKER}.sh").write_text("echo waiting; cat")
    fact = shop.register(MARKER, shop.root / f"{MARKER}.sh")
    shop.memory.run_skill(MARKER, ["private"])
    typed = queue.SimpleQueue()
    events = shop.memory.run_skill_stream(MARKER, ["private"], stdin=iter(typed.get, None))
    next(events)
    shop.memory.forget([fact])
    typed.put(None)
    list(events)
    assert traces(shop) == []
    rows = [(row.args, row.outcome) for row in shop.memory.skill_history()]
    assert rows == [(["[erased]"], v1.SKILL_OUTCOME_SUCCEEDED)] * 2


def test_a_run_does_not_bring_its_deleted_agent_back(shop):
    shop.add("Wait", "echo waiting; cat")
    typed = queue.SimpleQueue()
    events = shop.memory.run_skill_stream("Wait", [MARKER], stdin=iter(typed.get, None))
    next(events)
    shop.daemon.client.delete_agent(shop.memory.name)
    typed.put(None)
    assert list(events)[-1].exit.outcome == v1.SKILL_OUTCOME_SUCCEEDED
    assert shop.memory.name not in [agent.name for agent in shop.daemon.client.list_agents()]


def test_added_rows_count_once_and_the_newest_ten_thousand_stay(clock, tmp_path):
    agent = Agent()
    rows = [v1.SkillRun(id=str(n), start_time={"seconds": n}) for n in range(10_002, 0, -1)]
    assert agent.add_skill_runs(rows[:2] * 2, clock()) == 2
    assert agent.add_skill_runs(rows, clock()) == 9_998
    assert agent.add_skill_runs(rows, clock()) == 0
    with pytest.raises(InvalidArgumentError, match="start_time"):
        agent.add_skill_runs([v1.SkillRun(id="undated")], clock())
    agent.save(tmp_path / "rows.stg")
    assert STGEngine.load(tmp_path / "rows.stg").skill_history(limit=20_000) == rows[:10_000]


@pytest.mark.parametrize("held", ["", "[Tea] -> [Cup]"])
def test_an_import_adds_the_exports_rows_to_the_agents_own(clock, held):
    there, here = Agent(), Agent()
    there.add_skill_runs([v1.SkillRun(id="theirs", start_time={"seconds": 2})], clock())
    here.add_skill_runs([v1.SkillRun(id="ours", start_time={"seconds": 1})], clock())
    if held:
        write = v1.WriteRequest(items=[{"stl": held}]).SerializeToString()
        here.core.call("Write", write, clock(), True, True)
    for _ in range(2):
        here.core.import_(there.core.export(clock()), clock(), False, False)
    history = here.core.call("SkillServiceHistory", b"", clock(), True, True)
    runs = v1.SkillServiceHistoryResponse.FromString(history).runs
    assert [run.id for run in runs] == ["theirs", "ours"]
