"""The calls of `SkillService` that need the daemon. A run visits its agent's actor only briefly."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import trio
from google.protobuf.message import Message

from stg_api import (
    METHODS,
    AgentNotFoundError,
    InvalidArgumentError,
    NodeNotFoundError,
    StgError,
    UnavailableError,
    v1,
    wire,
)
from stg_daemon._agents import LARGE_REQUEST_BYTES
from stg_daemon._mailbox import Ticket
from stg_daemon._settings import SkillSettings
from stg_daemon._skills._checks import Command, Refusal, check_enabled, command_for
from stg_daemon._skills._process import Output, Write, execute
from stg_engine import Agent

if TYPE_CHECKING:
    from stg_daemon._calls import Call, Handler


MAX_ARGUMENTS = 10_000
MAX_COMMAND_BYTES = 1 << 20


def _check_size(request: v1.SkillServiceRunRequest) -> None:
    if len(request.args) > MAX_ARGUMENTS:
        raise InvalidArgumentError(f"args has over {MAX_ARGUMENTS:,} entries, the limit")
    if request.ByteSize() - len(request.stdin) > MAX_COMMAND_BYTES:
        raise InvalidArgumentError(
            f"name, args, variables and directory have at most {MAX_COMMAND_BYTES >> 20} MiB"
        )


async def _run(call: "Call") -> None:
    daemon, request = call.daemon, call.request
    settings = daemon.settings.skill
    _check_size(request)
    run = v1.SkillRun(
        id=secrets.token_hex(8),
        skill=request.name.strip().removeprefix("Skill:"),
        args=[argument.decode(errors="backslashreplace") for argument in request.args],
        outcome=v1.SKILL_OUTCOME_CANCELLED,
    )
    run.start_time.FromNanoseconds(int(daemon.agents.clock() * 1e9))
    command = None
    try:
        try:
            command = await _admit(call, settings, run)
        except Refusal as refusal:
            run.outcome, run.error = refusal.outcome, str(refusal)
        except StgError as error:  # Such as a full mailbox.
            run.outcome, run.error = v1.SKILL_OUTCOME_REFUSED, str(error)
            raise
        finally:
            await _audit(call, run, partial(_add_row, run))
        if command is not None:
            await _carry_out(call, command, settings, run)
    finally:
        daemon.running_skills.discard(run.id)
    await call.send([v1.SkillServiceRunResponse(exit=run).SerializeToString()])


async def _admit(call: "Call", settings: SkillSettings, run: v1.SkillRun) -> Command | None:
    """Makes every check, and returns the command if it is to start."""
    try:
        skill = (await _ask(call, v1.SkillServiceGetRequest(name=call.request.name))).skill
    except (NodeNotFoundError, AgentNotFoundError, InvalidArgumentError) as error:
        check_enabled(settings)
        if isinstance(error, InvalidArgumentError):
            raise Refusal(str(error)) from None
        raise Refusal(str(error), v1.SKILL_OUTCOME_NOT_FOUND) from None
    run.skill, run.fact_id, run.target = skill.name, skill.fact_id, skill.target
    run.path, run.interpreter = skill.path, skill.interpreter
    check_enabled(settings)
    check = partial(command_for, skill, call.request, settings, local=call.access.local)
    command = await trio.to_thread.run_sync(check, abandon_on_cancel=True)
    run.path, run.interpreter = (
        bytes(path).decode(errors="backslashreplace")
        for path in (command.script, command.interpreter)
    )
    if call.request.dry_run:
        run.outcome = v1.SKILL_OUTCOME_DRY_RUN
        return None
    if len(call.daemon.running_skills) >= settings.max_concurrent_runs:
        limit = settings.max_concurrent_runs
        raise Refusal(f"skill.max_concurrent_runs ({limit}) are running already; try again later")
    call.daemon.running_skills.add(run.id)
    # This is what the row must say if nothing more is ever stored.
    run.outcome = v1.SKILL_OUTCOME_INTERRUPTED
    return command


async def _carry_out(
    call: "Call", command: Command, settings: SkillSettings, run: v1.SkillRun
) -> None:
    output = Output(settings.output_cap_bytes)
    broken_off: StgError = UnavailableError("the caller stopped taking part in the run")

    async def pass_input(write: Write) -> None:
        nonlocal broken_off
        request = call.request
        try:
            while request is not None:
                await write(request.stdin)
                if not request.more_stdin:
                    return
                request = await call.receive()
            raise InvalidArgumentError("the stream ended, though more_stdin promised more")
        except StgError as error:
            broken_off = error
        nursery.cancel_scope.cancel()
        await trio.sleep_forever()  # Returning would tell the script that it has all its input.

    async def send_output() -> None:
        try:
            while parts := await output.take():
                await call.send([part.SerializeToString() for part in parts])
        except UnavailableError:
            nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(send_output)
        run.outcome = v1.SKILL_OUTCOME_CANCELLED
        failure = None
        try:
            await execute(command, pass_input, output, run)
        except Refusal as refusal:
            run.outcome, run.error = refusal.outcome, str(refusal)
        finally:
            if run.outcome == v1.SKILL_OUTCOME_CANCELLED:
                stopping = call.daemon.stopping.is_set()
                run.error = "the daemon stopped" if stopping else "the call was cancelled"
            try:
                await _audit(call, run, lambda agent, now: agent.end_skill_run(run, now))
            except StgError as error:
                failure = error
        output.close()
        # Output that waits takes memory, so the run keeps its place, but not for ever.
        nursery.cancel_scope.relative_deadline = settings.max_timeout_s
    if failure is not None:
        raise StgError(f"the skill ran, but its end could not be stored: {failure}")
    if nursery.cancel_scope.cancelled_caught:
        raise broken_off


def _add_row(run: v1.SkillRun, agent: Agent, now: float) -> None:
    agent.add_skill_runs([run], now)


async def _audit(call: "Call", run: v1.SkillRun, change: Callable[[Agent, float], None]) -> None:
    """Returns once the change is on disk. Neither a cancellation nor a full mailbox stops it."""
    agents, name = call.daemon.agents, call.access.agent

    def work(agent: Agent) -> None:
        # The right to run skills is no right to create agents, nor to bring a deleted one back.
        if agent.store is not None or name == wire.DEFAULT_AGENT:
            change(agent, agents.clock())

    ticket = Ticket(work, writes=True, background=True, slow=run.ByteSize() > LARGE_REQUEST_BYTES)
    with trio.CancelScope(shield=True):
        await agents.ask(name, ticket)


async def _ask(call: "Call", request: Message) -> Any:
    method = METHODS[type(request)]
    ticket = call.daemon.agents.submit(method, request.SerializeToString(), call.access)
    return method.response.FromString(await ticket.result())


async def _with_running_marked(call: "Call") -> Message:
    running = set(call.daemon.running_skills)  # One may end before the reply gets here.
    response = await _ask(call, call.request)
    running |= call.daemon.running_skills
    for run in response.runs:
        if run.outcome == v1.SKILL_OUTCOME_INTERRUPTED and run.id in running:
            run.outcome = v1.SKILL_OUTCOME_RUNNING
    marked: Message = response
    return marked


async def _list_variables(call: "Call") -> Message:
    names = call.daemon.settings.skill.pass_env if call.access.local else ()
    return v1.ListVariablesResponse(names=names, takes_directory=call.access.local)


HANDLERS: dict[type[Message], "Handler"] = {
    v1.SkillServiceRunRequest: _run,
    v1.SkillServiceGetRequest: _with_running_marked,
    v1.SkillServiceHistoryRequest: _with_running_marked,
    v1.ListVariablesRequest: _list_variables,
}
