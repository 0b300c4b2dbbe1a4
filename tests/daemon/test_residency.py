import pytest

from stg_api import items, v1


async def test_an_idle_agent_unloads_and_comes_back_whole(mock_clock, world):
    await world.write("kept")
    await world.advance(590, steps=10)
    assert world.agents.is_loaded("a")
    await world.advance(20)
    assert not world.agents.is_loaded("a")
    assert await world.texts() == ["kept"]


async def test_use_keeps_an_agent_loaded(mock_clock, world):
    await world.write("kept")
    for _ in range(5):
        await world.advance(400)
        await world.call(v1.RecallRequest(question="kept"))
    assert world.files.opened == ["a"]


async def test_the_least_recently_used_agent_makes_room(mock_clock, world):
    await world.restart(max_loaded_agents=2)
    await world.write("one", agent="a")
    await world.write("two", agent="b")
    await world.texts("a")
    await world.write("three", agent="c")
    assert [world.agents.is_loaded(name) for name in "abc"] == [True, False, True]


async def test_a_burst_of_agents_is_served_within_the_limit(mock_clock, world):
    await world.restart(max_loaded_agents=3)
    names, loaded = [f"agent {number}" for number in range(40)], []
    world.files.before_commit = lambda: loaded.append(sum(map(world.agents.is_loaded, names)))
    for ticket in [world.submit_text(name, name) for name in names]:
        await ticket.result()
    assert max(loaded) <= 3
    assert [await world.texts(name) for name in names] == [[name] for name in names]


async def test_agents_unload_over_the_memory_budget(mock_clock, world):
    await world.restart(memory_budget_mib=2)
    for number in range(20):
        await world.write("note", agent=str(number))
    await world.settle()
    assert 0 < world.agents.residency.resident_bytes <= 2 << 20
    assert world.agents.is_loaded("19")
    assert not world.agents.is_loaded("0")


async def test_one_agent_larger_than_the_budget_stays_loaded(mock_clock, world):
    await world.restart(memory_budget_mib=1)
    await world.write(*(f"note {number} " + "word " * 200 for number in range(1_500)))
    await world.settle()
    assert world.agents.residency.resident_bytes > 1 << 20
    assert world.agents.is_loaded("a")


async def test_starting_and_idling_open_no_agent(mock_clock, world):
    await world.write("note")
    await world.restart()
    world.files.opened.clear()
    await world.advance(30 * 86_400, steps=30)
    assert world.files.opened == []


@pytest.mark.parametrize("interruption", ["none", "unload", "restart"])
async def test_sixty_one_minute_passes_equal_one_of_sixty_minutes(mock_clock, world, interruption):
    async def activation(agent):
        return (await world.call(v1.GetMemoryRequest(id=id), agent)).memory.activation

    await world.restart(unload_after_s=30 if interruption == "unload" else 7_200)
    for agent in ("often", "once"):
        await world.configure(agent, decay_rate=0.99, decay_interval_s=60 * (agent == "often"))
        id = await world.write(items.episode("the kettle is blue"), agent=agent)
    start = await activation("once")
    for minute in range(60):
        await world.advance(60)
        assert world.agents.is_loaded("often") == (interruption != "unload")
        if interruption == "restart" and minute % 10 == 0:
            await world.restart()
        await world.call(v1.RunJobRequest(job=v1.JOB_DECAY), "often")
    assert await activation("often") == pytest.approx(start * 0.99**60, rel=1e-5)
    assert await activation("once") == pytest.approx(start * 0.99**60, rel=1e-5)
