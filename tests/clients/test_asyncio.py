import asyncio
import inspect
import signal
import threading

import pytest

from daemons import DaemonProcess
from stg_api import (
    AgentNotFoundError,
    DamagedStoreError,
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    PermissionDeniedError,
    StlError,
    UnavailableError,
)
from stg_client import AsyncClient, AsyncMemory, Client, RemoteMemory
from stg_engine import STGEngine


def run(daemon, scenario, agent="default", **options):
    async def main():
        async with asyncio.timeout(120), AsyncClient(home=daemon.home, **options) as client:
            return await scenario(client.agent(agent), client)

    return asyncio.run(main())


@pytest.mark.parametrize(("sync", "twin"), [(RemoteMemory, AsyncMemory), (Client, AsyncClient)])
def test_every_sync_call_has_a_twin_with_its_parameters(sync, twin):
    for name, method in inspect.getmembers(sync, inspect.isfunction):
        if not name.startswith("_"):
            ours, theirs = inspect.signature(getattr(twin, name)), inspect.signature(method)
            assert [(it.name, it.kind, it.default) for it in ours.parameters.values()] == [
                (it.name, it.kind, it.default) for it in theirs.parameters.values()
            ]


def test_many_calls_run_at_once_with_no_thread_each(common_daemon, remote):
    async def scenario(memory, client):
        assert await client.is_serving()
        await client.list_agents()  # gRPC starts its one polling thread.
        threads = threading.active_count()
        ids = await asyncio.gather(*(memory.remember(f"note {n}") for n in range(100)))
        assert threading.active_count() == threads
        assert {item.id for item in await memory.dump()} == set(ids)
        assert len(set(ids)) == 100

    run(common_daemon, scenario, remote.name)


def test_errors_are_those_of_the_sync_client(common_daemon, remote):
    async def scenario(memory, client):
        with pytest.raises(AgentNotFoundError):
            await memory.recall("tea")
        with pytest.raises(AgentNotFoundError):
            await anext(memory.propagate_stream("tea"))
        with pytest.raises(StlError) as caught:
            await memory.ingest_stl("[A] -> [B]\n[A] -> [")
        assert caught.value.line == 2
        assert await client.agent(remote.name, missing_ok=True).get_node("tea") is None

    run(common_daemon, scenario, remote.name)


def test_save_writes_a_file_that_the_library_opens(common_daemon, remote, tmp_path):
    remote.remember("Ada likes tea")
    run(common_daemon, lambda memory, _: memory.save(tmp_path / "copy"), remote.name)
    assert STGEngine.load(tmp_path / "copy").dump()[0].text == "Ada likes tea"


def test_restore_streams_a_file_in_and_reports_a_refusal(common_daemon, remote, tmp_path):
    remote.remember("Ada likes tea")
    remote.save(tmp_path / "copy")
    (tmp_path / "cut").write_bytes((tmp_path / "copy").read_bytes()[:5_000])
    remote.remember("This is undone")

    async def scenario(memory, _):
        with pytest.raises((DamagedStoreError, InvalidArgumentError)):
            await memory.restore(tmp_path / "cut")
        await memory.restore(tmp_path / "copy")

    run(common_daemon, scenario, remote.name)
    assert [memory.text for memory in remote.dump()] == ["Ada likes tea"]


def test_a_skill_streams_both_ways(tmp_path):
    home, script = tmp_path / "home", tmp_path / "tools" / "shout.sh"
    home.mkdir()
    script.parent.mkdir()
    script.write_text("tr a-z A-Z")
    (home / "config.toml").write_text(f'skill.enabled = true\nskill.roots = ["{script.parent}"]\n')

    async def scenario(memory, _):
        modifiers = f'path="{script}", interpreter="sh", executable=true'
        await memory.ingest_stl(f"[Skill:Shout] -> [Loudness] ::mod({modifiers})")
        assert (await memory.run_skill("Shout", stdin=[b"a", b"b"])).stdout == b"AB"

    with DaemonProcess(home) as daemon:
        run(daemon, scenario)


def test_an_early_end_keeps_its_status_while_requests_still_flow(common_daemon, remote):
    remote.remember("Ada likes tea")
    large = bytes(4 << 20)

    async def scenario(memory, client):
        reader = AsyncClient(home=common_daemon.home, rights=["read"])
        async with reader:
            for _ in range(40):  # It is a race, which the request in flight lost one time in ten.
                assert (await memory.run_skill("Nothing", stdin=large)).stdout == b""
                with pytest.raises(PermissionDeniedError):
                    await reader.agent(remote.name).remember("word " * 500_000)

    run(common_daemon, scenario, remote.name)


def test_a_watch_ends_by_cancellation_and_by_closing_the_client(common_daemon, remote):
    async def scenario(memory, client):
        async with memory.watch() as changes:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(changes), 0.05)
        changes = await memory.watch()
        reading = asyncio.ensure_future(anext(changes))
        await asyncio.sleep(0)
        await client.close()
        with pytest.raises(FailedPreconditionError, match="closed"):
            await reading

    run(common_daemon, scenario, remote.name)


def test_calls_keep_their_deadline_and_ride_out_a_crash(daemon):
    async def scenario(memory, _):
        async with memory.watch() as changes:
            first = await memory.remember("before")
            daemon.process.send_signal(signal.SIGSTOP)
            async with AsyncClient(home=daemon.home, timeout=0.3) as hasty:
                with pytest.raises(DeadlineExceededError):
                    await hasty.agent().recall("before")
            writing = asyncio.ensure_future(memory.remember("yes", thread="talk"))
            await asyncio.sleep(0.05)
            daemon.kill()
            await asyncio.to_thread(daemon.start)
            second = await writing
            seen = [(await anext(changes)).change.items[0].id for _ in range(2)]
        assert seen == [first, second]
        assert len(await memory.dump()) == 2

    run(daemon, scenario)


def test_a_client_made_outside_a_loop_names_the_missing_daemon(tmp_path):
    client = AsyncClient(home=tmp_path)

    async def main():
        async with client:
            await client.agent().recall("tea")

    with pytest.raises(UnavailableError, match="stg serve"):
        asyncio.run(main())


def test_a_large_write_goes_in_parts(common_daemon, remote):
    async def write():
        async with AsyncClient(home=common_daemon.home) as client:
            return await client.agent(remote.name).ingest_stl("[A] -> [B]" + " " * 2_000_000)

    assert asyncio.run(write()) == remote.get_stats()["edge_count"] == 1
