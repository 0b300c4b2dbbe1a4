"""A script from its start to its end."""

import queue
import sys

import pytest

from stg_api import UnauthenticatedError, UnavailableError, v1

# It and its grandchild ignore SIGTERM, and it prints the ids of all three processes.
STUBBORN = """
trap '' TERM
sh -c 'sleep 60 & echo $PPID $$ $!; wait' &
wait
"""


def test_input_and_output_stream_while_the_script_runs(shop):
    shop.add("Talk", 'echo name?; read name; echo "hello $name" >&2; cat; exit 9')
    typed = queue.SimpleQueue()
    events = shop.memory.run_skill_stream("Talk", stdin=iter(typed.get, None))
    assert next(events).stdout == b"name?\n"
    typed.put(b"Ada\n")
    assert next(events).stderr == b"hello Ada\n"
    typed.put(None)
    [last] = events
    assert (last.exit.outcome, last.exit.exit_code) == (v1.SKILL_OUTCOME_FAILED, 9)
    assert (last.exit.stdout_bytes, last.exit.stderr_bytes) == (6, 10)


def test_megabytes_of_any_bytes_pass_through(shop):
    shop.add("Copy", "cat")
    shop.add("Deaf", "echo done")
    data = bytes(range(256)) * 30_000
    assert shop.memory.run_skill("Copy", stdin=data).stdout == data
    assert shop.memory.run_skill("Deaf", stdin=data).stdout == b"done\n"


def test_a_script_runs_in_its_callers_directory(shop, tmp_path):
    shop.add("Where", "pwd -P")
    printed = shop.memory.run_skill("Where", directory=tmp_path).stdout
    assert printed.decode() == f"{tmp_path.resolve()}\n"
    assert "directory" in shop.memory.run_skill("Where", directory=tmp_path / "gone").run.error


def test_a_timeout_ends_a_grandchild_too(shop, eventually, all_ended):
    shop.add("Stubborn", STUBBORN, timeout_s="1")
    result = shop.memory.run_skill("Stubborn")
    assert (result.run.outcome, result.run.exit_code) == (v1.SKILL_OUTCOME_TIMED_OUT, -9)
    eventually(lambda: all_ended(result.stdout))


def test_a_timeout_does_not_wait_for_a_caller_that_is_not_reading(shop, eventually):
    shop.add("Loud", "head -c 9000000 /dev/zero; sleep 60")
    events = shop.memory.run_skill_stream("Loud", timeout_s=1)
    next(events)
    eventually(lambda: shop.memory.skill_history()[0].outcome == v1.SKILL_OUTCOME_TIMED_OUT)
    assert list(events)[-1].exit.outcome == v1.SKILL_OUTCOME_TIMED_OUT


def test_no_timeout_is_above_the_maximum(own_shop):
    shop = own_shop(max_timeout_s=0.5)
    shop.add("Slow", "sleep 60", timeout_s=100)
    for asked in (None, float("inf")):
        assert "0.5 s" in shop.memory.run_skill("Slow", timeout_s=asked).run.error
    assert "above 0" in shop.memory.run_skill("Slow", timeout_s=float("nan")).run.error


def test_what_a_script_leaves_behind_is_ended(shop, eventually, all_ended):
    shop.add("Litter", "sleep 60 & echo $!")
    result = shop.memory.run_skill("Litter")
    assert result.run.outcome == v1.SKILL_OUTCOME_SUCCEEDED
    eventually(lambda: all_ended(result.stdout))


@pytest.mark.parametrize("source", ["yes", "yes >&2", "yes & yes >&2"])
def test_endless_output_ends_at_the_cap(shop, source):
    shop.add("Endless", source)
    result = shop.memory.run_skill("Endless")
    assert result.run.outcome == v1.SKILL_OUTCOME_TRUNCATED
    assert len(result.stdout) + len(result.stderr) == 10 << 20


def test_output_of_just_the_cap_is_whole(shop):
    shop.add("Full", f"head -c {10 << 20} /dev/zero")
    assert shop.memory.run_skill("Full").run.outcome == v1.SKILL_OUTCOME_SUCCEEDED


def test_cancelling_ends_the_group(shop, eventually, all_ended):
    shop.add("Stubborn", STUBBORN)
    events = shop.memory.run_skill_stream("Stubborn")
    ids = next(events).stdout
    assert not all_ended(ids)
    events.close()
    eventually(lambda: all_ended(ids))
    eventually(lambda: shop.memory.skill_history()[0].outcome == v1.SKILL_OUTCOME_CANCELLED)


def test_cancelled_input_does_not_pass_for_whole_input(shop, tmp_path, eventually):
    shop.add("Keep", f"echo ready; read line; echo > {tmp_path}/whole")
    typed = queue.SimpleQueue()
    for _ in range(10):
        events = shop.memory.run_skill_stream("Keep", stdin=iter(typed.get, None))
        next(events)
        events.close()
        eventually(lambda: shop.memory.skill_history()[0].outcome != v1.SKILL_OUTCOME_RUNNING)
        typed.put(None)
        typed = queue.SimpleQueue()
    assert not (tmp_path / "whole").exists()


@pytest.mark.parametrize(
    ("end", "outcome"),
    [("stop", v1.SKILL_OUTCOME_CANCELLED), ("kill", v1.SKILL_OUTCOME_INTERRUPTED)],
)
def test_the_group_ends_with_the_daemon_and_its_row_stays(
    own_shop, eventually, all_ended, end, outcome
):
    shop = own_shop()
    shop.add("Stubborn", STUBBORN)
    events = shop.memory.run_skill_stream("Stubborn", ["once"])
    ids = next(events).stdout
    assert not getattr(shop.daemon, end)()
    eventually(lambda: all_ended(ids))
    with pytest.raises(UnavailableError):
        next(events)
    shop.daemon.start()
    [row] = shop.memory.skill_history()
    assert (row.skill, row.args, row.outcome) == ("Stubborn", ["once"], outcome)


def test_runs_past_the_limit_are_refused_and_the_memory_stays_free(own_shop):
    shop = own_shop(max_concurrent_runs=1)
    shop.add("Wait", "echo waiting; cat")
    typed = queue.SimpleQueue()
    events = shop.memory.run_skill_stream("Wait", stdin=iter(typed.get, None))
    next(events)
    assert shop.memory.get_skill("Wait").runs[0].outcome == v1.SKILL_OUTCOME_RUNNING
    assert "max_concurrent_runs" in shop.memory.run_skill("Wait").run.error
    kettle = shop.memory.remember("The kettle is in the cupboard.")
    assert shop.memory.recall("kettle").memories[0].id == kettle
    typed.put(None)
    assert list(events)[-1].exit.outcome == v1.SKILL_OUTCOME_SUCCEEDED
    assert shop.memory.run_skill("Wait").run.outcome == v1.SKILL_OUTCOME_SUCCEEDED


def test_revoking_a_token_ends_its_run(shop, eventually, all_ended):
    shop.add("Stubborn", STUBBORN)
    token, client = shop.over_tcp("run-skills")
    with client:
        events = client.agent(shop.memory.name).run_skill_stream("Stubborn")
        ids = next(events).stdout
        shop.daemon.client.revoke_token(token)
        with pytest.raises(UnauthenticatedError):
            next(events)
    eventually(lambda: all_ended(ids))
    eventually(lambda: shop.memory.skill_history()[0].outcome == v1.SKILL_OUTCOME_CANCELLED)


# It leaves the group and the session, clears its environment, and loses its parent.
ESCAPING = """
import os, sys, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        print(os.getpid(), flush=True)
        os.closerange(0, 3)
        os.execve("/bin/sleep", ["sleep", "600"], {})
    os._exit(0)
time.sleep(float(sys.argv[1]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
@pytest.mark.parametrize("ending", ["exit", "cancel", "kill"])
def test_a_process_that_leaves_the_session_ends_with_the_run(
    own_shop, eventually, all_ended, ending
):
    shop = own_shop()
    shop.add("Escape", ESCAPING, "own")
    events = shop.memory.run_skill_stream("Escape", ["0" if ending == "exit" else "600"])
    printed = next(events).stdout
    if ending == "exit":
        assert list(events)[-1].exit.outcome == v1.SKILL_OUTCOME_SUCCEEDED
        assert all_ended(printed)
    else:
        assert not all_ended(printed)
        events.close() if ending == "cancel" else shop.daemon.kill()
        eventually(lambda: all_ended(printed))


def test_a_script_that_kills_its_keeper_is_ended_too(shop, eventually, all_ended):
    shop.add("Rebel", "cat; echo $$; kill -9 $PPID; sleep 600")
    result = shop.memory.run_skill("Rebel")
    assert result.run.outcome == v1.SKILL_OUTCOME_FAILED
    eventually(lambda: all_ended(result.stdout))


def test_an_error_in_the_callers_input_is_the_callers_own(shop):
    def lines():
        yield b"one\n"
        raise KeyError("mine")

    shop.add("Read", "cat")
    with pytest.raises(KeyError, match="mine"):
        shop.memory.run_skill("Read", stdin=lines())
    assert shop.memory.skill_history()[0].outcome == v1.SKILL_OUTCOME_CANCELLED
