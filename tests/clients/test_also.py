import asyncio

import pytest

from stg_api import AgentNotFoundError
from stg_client import AsyncClient, own_id

QUESTION = "Where does Ada drink green tea?"


@pytest.fixture(params=["sync", "asyncio"])
def recall(request, common_daemon, remote):
    async def awaited(*args, **options):
        async with AsyncClient(home=common_daemon.home) as client:
            return await client.agent(remote.name).recall(*args, **options)

    if request.param == "sync":
        return remote.recall
    return lambda *args, **options: asyncio.run(awaited(*args, **options))


@pytest.fixture
def team(common_daemon, remote):
    team = common_daemon.agent(f"{remote.name}/team")
    remote.remember("Tea is served at five", about="Tea")
    team.remember("Ada drinks green tea in the garden", about=["Ada", "Tea"])
    return team


def test_answers_are_merged_by_score_and_say_whose_they_are(recall, remote, team):
    result = recall(QUESTION, also=[team.name, remote.name, team.name])
    assert [(memory.agent, memory.text) for memory in result.memories] == [
        (team.name, "Ada drinks green tea in the garden"),
        (remote.name, "Tea is served at five"),
    ]
    assert sorted(concept.name for concept in result.concepts) == ["Ada", "Tea"]
    assert [it.agent for it in recall(QUESTION, limit=1, also=team.name).memories] == [team.name]


def test_another_agents_id_erases_nothing_of_the_askers(recall, remote, team):
    (found,) = recall(QUESTION, limit=1, also=team.name).memories
    assert own_id(found.id) == remote.dump()[0].id
    assert not remote.forget(found.id).ids
    assert not remote.forget(concept=found.about[0].id).ids
    assert team.forget(own_id(found.id)).ids


def test_only_the_asker_learns(recall, remote, team):
    for memory in (remote, team):
        memory.configure(manual_ticks=True)
        memory.tick(20)
    own, other = remote.dump()[0].activation, team.dump()[0].activation
    recall("tea", also=[team.name])
    assert remote.dump()[0].activation > own
    assert team.dump()[0].activation == other


def test_a_misspelt_agent_is_an_error(recall, team):
    with pytest.raises(AgentNotFoundError, match="nobody"):
        recall(QUESTION, also=[team.name, "nobody"])
