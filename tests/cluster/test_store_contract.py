"""What every store promises, checked on SQLite and on PostgreSQL alike."""

from contextlib import closing

import pytest

from stg_api import METHODS, RevisionMismatchError, items, v1
from stg_daemon._stores import AgentFiles
from stg_daemon._token_file import StoredToken, TokenFile
from stg_engine import HISTORY_S, RETRY_WINDOW_S, Agent, Caller

NOW = 1_780_000_000.0


@pytest.fixture(params=["sqlite", "postgres"])
def stores(request, tmp_path):
    if request.param == "sqlite":
        return AgentFiles(tmp_path)
    return request.getfixturevalue("new_rows")()


@pytest.fixture
def load(stores, stack):
    def load(name="a"):
        return stack.enter_context(closing(Agent(stores.open(name) or stores.create(name))))

    return load


def apply(agent, request, now=NOW):
    method = METHODS[type(request)]
    reply = agent.apply(method, request.SerializeToString(), now, Caller())
    return method.response.FromString(reply)


def write(agent, *texts, now=NOW, request_id=""):
    episodes = [items.episode(text, thread="t") for text in texts]
    reply = apply(agent, v1.WriteRequest(items=episodes, request_id=request_id), now)
    agent.commit(now)
    return [result.id for result in reply.results]


def texts(agent):
    return [it.text for it in apply(agent, v1.ListMemoriesRequest(page_size=10_000)).memories]


def records(agent):
    return b"".join(agent.store.load())


def test_what_was_committed_is_what_loads(load):
    agent = load()
    many = [f"note {number} {'x' * 300}" for number in range(3_000)]  # Several parts and pages.
    ids = write(agent, *many)
    write(agent, "Zoë 😀 ' \\ %s")
    apply(agent, v1.ForgetRequest(filter=v1.Filter(ids=ids[::2])))
    agent.commit(NOW)
    agent.store.verify()
    loaded = load()
    assert texts(loaded) == [*many[1::2], "Zoë 😀 ' \\ %s"]
    assert [it.part(0) for it in loaded.records()] == [it.part(0) for it in agent.records()]


def test_agents_are_apart(stores, load):
    write(load("a"), "tea", request_id="same")
    write(load("b"), "coffee", request_id="same")
    assert (texts(load("a")), texts(load("b")), stores.open("c")) == (["tea"], ["coffee"], None)


def test_a_writer_that_another_has_passed_stores_nothing(load):
    write(load(), "first")
    stale, fresh = load(), load()
    write(fresh, "second")
    before = records(fresh)
    for lost in (["small"], [f"large {number} {'x' * 300}" for number in range(2_000)]):
        with pytest.raises(RevisionMismatchError):
            write(stale, *lost, request_id="lost")
    agent = load()
    assert records(agent) == before
    assert [revision for revision, _ in agent.store.history(0, 10)] == [1, 2]
    write(agent, "third", request_id="lost")
    assert texts(agent) == ["first", "second", "third"]


def test_history_pages_in_order_and_expires(load):
    agent = load()
    for day in range(4):
        write(agent, "note", now=NOW + day * 86_400)
    assert [revision for revision, _ in agent.store.history(1, 2)] == [2, 3]
    assert agent.store.history(4, 2) == []
    write(agent, "late", now=NOW + HISTORY_S + 1.5 * 86_400)
    assert [revision for revision, _ in load().store.history(0, 10)] == [3, 4, 5]


def test_a_retry_applies_once_within_its_window(load):
    first = write(load(), "yes", request_id="r")
    agent = load()
    assert write(agent, "yes", request_id="r", now=NOW + RETRY_WINDOW_S - 1) == first
    later = write(agent, "yes", request_id="r", now=NOW + RETRY_WINDOW_S + 1)
    assert later != first
    assert write(load(), "yes", request_id="r", now=NOW + RETRY_WINDOW_S + 2) == later


def test_vectors_are_put_replaced_and_deleted(load):
    agent = load()
    write(agent, "tea")
    many = {f"m{number}": bytes([number % 256, 0]) for number in range(600)}
    agent.store.commit(agent.core.take_changes(), {}, many, NOW)
    agent.store.commit(agent.core.take_changes(), {}, {"m1": None, "m2": b"new", "m": None}, NOW)
    del many["m1"]
    assert dict(load().store.vectors()) == many | {"m2": b"new"}


def test_a_replaced_agent_has_only_the_new_memory_and_goes_on_from_the_old(stores, load):
    old, backup = load(), Agent()
    ids = write(old, "old", request_id="r") + write(old, "older")
    old.close()
    write(backup, *(f"note {number} {'x' * 300}" for number in range(5_000)))
    for name in ("a", "new"):
        stores.replace(name, backup, NOW)
        agent = load(name)
        agent.store.verify()
        assert (len(texts(agent)), agent.store.history(0, 10)) == (5_000, [])
        assert agent.core.revision == backup.core.revision > 2
        assert write(agent, "next", request_id="r")[0] not in ids


def test_a_deleted_agent_leaves_nothing_to_its_namesake(stores, load):
    agent = load()
    write(agent, "old", request_id="r")
    agent.store.commit(agent.core.take_changes(), {}, {"m1": b"vector"}, NOW)
    agent.close()
    assert (stores.delete("a"), stores.delete("a"), stores.open("a")) == (True, False, None)
    agent = load()
    write(agent, "new", request_id="r")
    assert (texts(load()), list(agent.store.vectors())) == (["new"], [])


def test_agents_are_listed_in_order_by_name_and_prefix(stores, load):
    names = ["A", "a", "a\0b", "a%", "a/1", "a/2", "a_", "b" * 256, "é", "\uffff", "😀"]
    for name in reversed(names):
        write(load(name), "tea")
    everything = stores.page((), [""], "", 100)
    assert list(everything) == names and all(everything.values())
    assert list(stores.page((), [""], "a\0b", 2)) == ["a%", "a/1"]
    assert list(stores.page({"a", "a/1", "x"}, ["a/", "a%"], "", 9)) == ["a", "a%", "a/1", "a/2"]
    assert stores.page((), (), "", 9) == {}


def test_a_revoked_token_never_comes_back(stores, tmp_path):
    if isinstance(stores, AgentFiles):
        tokens = TokenFile(tmp_path / "tokens.db")
    else:
        from stg_daemon._postgres import TokenRows

        tokens = TokenRows(stores.database)
    made = [StoredToken(bytes([9 - number]), b"token", number == 1) for number in range(3)]
    for token in made:
        tokens.add(token)
    tokens.revoke(made[0].digest)
    tokens.add(made[0])
    assert tokens.valid() == made[1:]
