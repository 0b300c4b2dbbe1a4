from types import SimpleNamespace

from stg_api import InternalError, items, v1
from stg_engine import HANDLERS

DAY_S = 86_400
CHAIN = [items.fact(f"Place{number}", f"Place{number + 1}", "adjoins") for number in range(30)]


async def last_run(world, job, agent="a"):
    """Reads the schedule as the daemon does, which is no use of the agent."""
    reply = await world.ask(
        lambda loaded: loaded.core.call("GetSchedule", b"", world.now(), True, False),
        agent,
        background=True,
    )
    (status,) = [each for each in v1.GetScheduleResponse.FromString(reply).jobs if each.job == job]
    return status.last_run_time.ToMicroseconds() / 1e6 if status.HasField("last_run_time") else None


async def test_every_job_runs_when_it_is_due(mock_clock, world):
    await world.restart(unload_after_s=10 * DAY_S)
    await world.write(*CHAIN)
    await world.advance(10, steps=10)
    assert await last_run(world, v1.JOB_GRAVITY)
    await world.watch(activations=True)
    await world.advance(70, steps=35)
    assert await last_run(world, v1.JOB_DECAY) > world.now() - 20
    assert not await last_run(world, v1.JOB_DREAM)
    await world.advance(DAY_S + 3_600, steps=100)
    assert await last_run(world, v1.JOB_REWEIGHT) > world.now() - 7 * 3_600
    assert await last_run(world, v1.JOB_DREAM) > world.now() - 2 * 3_600


async def test_jobs_neither_keep_an_agent_loaded_nor_load_it(mock_clock, world):
    await world.configure(dream_interval_s=60, reweight_interval_s=60)
    await world.write(*CHAIN)
    await world.advance(590, steps=59)
    assert await last_run(world, v1.JOB_DREAM) > world.now() - 120
    await world.advance(3 * DAY_S, steps=20)
    assert not world.agents.is_loaded("a")
    assert world.files.opened == ["a"]


async def test_an_agent_runs_what_it_missed_soon_after_it_loads(mock_clock, world):
    await world.write(*CHAIN)
    await world.restart()
    await world.advance(3 * DAY_S)
    assert not await last_run(world, v1.JOB_DREAM)
    await world.advance(5, steps=10)
    assert await last_run(world, v1.JOB_DREAM)


async def test_agents_that_load_together_do_not_dream_together(mock_clock, world):
    names = [f"agent {number}" for number in range(10)]
    for name in names:
        await world.write("note", agent=name)
    await world.restart()
    await world.advance(2 * DAY_S)
    for name in names:
        await world.texts(name)
    await world.advance(4, steps=40)
    assert len({await last_run(world, v1.JOB_DREAM, name) for name in names} - {None}) >= 5


async def test_a_job_waits_for_a_lull_but_not_for_ever(mock_clock, world):
    await world.write("note")
    await world.restart()
    await world.advance(2 * DAY_S)

    async def stay_busy(seconds):
        for _ in range(seconds * 5):
            await world.call(v1.SearchRequest(query="note"))
            await world.advance(0.2)

    await stay_busy(8)
    assert not await last_run(world, v1.JOB_DREAM)
    await stay_busy(8)
    assert await last_run(world, v1.JOB_DREAM)


async def test_an_agent_on_manual_ticks_has_no_scheduled_dream(mock_clock, world):
    await world.restart(unload_after_s=10 * DAY_S)
    await world.configure(manual_ticks=True)
    await world.write("note")
    await world.advance(3 * DAY_S, steps=20)
    assert not await last_run(world, v1.JOB_DREAM)


async def test_a_write_during_a_gravity_refresh_is_served_and_survives(
    mock_clock, world, gate, nursery
):
    class SlowGravity:
        def __init__(self, core):
            self.core = core

        def __getattr__(self, name):
            return getattr(self.core, name)

        def gravity_job(self):
            job = self.core.gravity_job()
            return SimpleNamespace(job=job, run=lambda: (gate(), job.run()))

        def apply_gravity(self, slow, now):
            self.core.apply_gravity(slow.job, now)

    await world.write(*CHAIN)
    await world.ask(lambda agent: setattr(agent, "core", SlowGravity(agent.core)))
    nursery.start_soon(world.advance, 20, 20)
    await gate.reached()
    await world.write(items.fact("Newton", "Calculus", "invented"))
    gate.open()
    await world.settle()
    await world.restart()
    (old,) = (await world.call(v1.GetNodeRequest(name="Place3"))).nodes
    (new,) = (await world.call(v1.GetNodeRequest(name="Newton"))).nodes
    assert old.concept.communities
    assert new.concept.outgoing_count == 1


async def test_a_write_during_a_dream_survives(mock_clock, world, gate, nursery, monkeypatch):
    run_job = HANDLERS["RunJob"]
    await world.configure(dream_interval_s=60, decay_interval_s=0, gravity_interval_s=0)
    await world.write("before")
    monkeypatch.setitem(HANDLERS, "RunJob", lambda *given: (gate(), run_job(*given))[1])
    nursery.start_soon(world.advance, 70, 35)
    await gate.reached()
    during = world.submit_text("during")
    gate.open()
    await during.result()
    await world.restart()
    assert await last_run(world, v1.JOB_DREAM)
    assert await world.texts() == ["before", "during"]


async def test_a_job_that_fails_is_not_tried_again_at_once(mock_clock, world, monkeypatch):
    attempts = []

    def fail(*_):
        attempts.append(world.now())
        raise InternalError("planted")

    await world.configure(dream_interval_s=60, decay_interval_s=0, gravity_interval_s=0)
    await world.write("note")
    monkeypatch.setitem(HANDLERS, "RunJob", fail)
    for _ in range(60):
        await world.advance(5)
        assert await world.texts() == ["note"]
    assert len(attempts) == 1
