"""Commands that list, configure and run skills. They exit with stg-engine's statuses."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import IO, Any

import click

from stg_api import FailedPreconditionError, NotFoundError, PermissionDeniedError, StgError, v1
from stg_client.cli._failure import Failure
from stg_client.cli._options import filled, limit_option
from stg_client.cli._output import answered_in_json, bold, dim, note, report, say, say_json, table
from stg_client.cli._session import memory, wants_json
from stg_client.cli._views import short_name, show_memories, when

_USAGE, _NOT_FOUND, _FAILED, _AMBIGUOUS, _REFUSED, _TIMED_OUT = 1, 3, 4, 5, 6, 7
_STATUSES = {
    v1.SKILL_OUTCOME_SUCCEEDED: 0,
    v1.SKILL_OUTCOME_DRY_RUN: 0,
    v1.SKILL_OUTCOME_NOT_FOUND: _NOT_FOUND,
    v1.SKILL_OUTCOME_AMBIGUOUS: _AMBIGUOUS,
    v1.SKILL_OUTCOME_REFUSED: _REFUSED,
    v1.SKILL_OUTCOME_TIMED_OUT: _TIMED_OUT,
}
_SKILL_LIST = "`stg skill list` lists the skills."
_INPUT_PART_BYTES = 1 << 16


def _failure(status: int, cause: str, next_step: str = "") -> click.exceptions.Exit:
    Failure(cause, next_step).show()
    return click.exceptions.Exit(status)


@contextmanager
def _statuses() -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        error.show()
        raise click.exceptions.Exit(_USAGE) from error
    except NotFoundError as error:
        raise _failure(_NOT_FOUND, str(error), _SKILL_LIST) from error
    except PermissionDeniedError as error:
        raise _failure(_REFUSED, Failure.of(error).message) from error


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _statuses():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _statuses():
            return super().invoke(ctx)


class _Group(_Command, click.Group):
    pass


class _Use(_Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Picks out its own flags. Click would also take `-h` out of a script's `-rh`."""
        options = (each for each in self.params if isinstance(each, click.Option))
        takes_value = {flag: not each.is_flag for each in options for flag in each.opts}
        own: list[str] = []
        others: list[str] = []
        rest = iter(args)
        for argument in rest:
            flag, equals, _ = argument.partition("=")
            if argument == "--":
                others += rest
            elif takes_value.get(flag) and not equals:
                if (value := next(rest, None)) is None:
                    return super().parse_args(ctx, [flag])  # Which says that it needs one.
                own += [flag, value]
            elif takes_value.get(flag) or argument in takes_value:
                own.append(argument)
            else:
                # Before the skill's name there is no script to give a flag to.
                (own if argument.startswith("-") and not others else others).append(argument)
        return super().parse_args(ctx, [*own, "--", *others])


def _parts(file: IO[bytes]) -> Iterator[bytes]:
    # Unbuffered, or a read that still waits when the script ends would keep Python from exiting.
    raw = getattr(file, "raw", file)
    return iter(lambda: raw.read(_INPUT_PART_BYTES) or b"", b"")


def _input(text: str | None, file: IO[bytes] | None) -> bytes | Iterable[bytes]:
    if text is not None and file is not None:
        raise click.UsageError("Give standard input once: as text, or as a file.")
    if text is not None:
        return os.fsencode(text)
    if file is None and sys.stdin and not sys.stdin.isatty():
        file = sys.stdin.buffer
    return b"" if file is None else _parts(file)


def _status(run: v1.SkillRun) -> int:
    return _STATUSES.get(run.outcome, _FAILED)


def _as_json(result: v1.SkillResult) -> dict[str, Any]:
    run = result.run
    return {
        "invocation_id": run.id,
        "skill_name": run.skill,
        "target": run.target,
        "path": run.path,
        "interpreter": run.interpreter,
        "args": run.args,
        "outcome": short_name(v1.SkillOutcome, run.outcome),
        "exit_code": _status(run),
        "script_exit_code": run.exit_code if run.HasField("exit_code") else None,
        "elapsed_s": run.elapsed_s,
        "bytes_out": run.stdout_bytes,
        "bytes_err": run.stderr_bytes,
        "truncated": run.outcome == v1.SKILL_OUTCOME_TRUNCATED,
        "timed_out": run.outcome == v1.SKILL_OUTCOME_TIMED_OUT,
        "stdout": result.stdout.decode(errors="replace"),
        "stderr": result.stderr.decode(errors="replace"),
        "error": run.error or None,
    }


def _relay(events: Iterable[v1.SkillServiceRunResponse]) -> v1.SkillRun:
    for event in events:
        if event.HasField("exit"):
            return event.exit
        # It is a program's output, not stored text, and a pipe needs its very bytes.
        click.echo(event.stdout or event.stderr, nl=False, err=event.HasField("stderr"))
    raise StgError("the daemon did not say how the skill ended")


@click.command(cls=_Use)
@click.argument("name")
@click.argument("args", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Make every check, and print the command line.")
@click.option(
    "--timeout",
    "timeout_s",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="End it after this long. Default: the skill's own timeout.",
)
@click.option("--stdin", "--args-stl", "text", metavar="TEXT", help="Its standard input.")
@click.option(
    "--args-stl-file", "file", type=click.File("rb"), metavar="FILE", help="The same, from a file."
)
def use(
    name: str, args: Sequence[str], text: str | None, file: IO[bytes] | None, **options: Any
) -> None:
    """Run a skill.

    The flags here count anywhere before `--`. All else reaches the script unchanged, and so does
    piped input. The status is 0 for success, 1 for bad usage, 3 for no such skill, 4 if the script
    failed, 5 if it is ambiguous, 6 for a refusal and 7 for a timeout.
    """
    options["stdin"] = b"" if options["dry_run"] else _input(text, file)
    if wants_json():
        result = memory().run_skill(name, args, **options)
        say_json(_as_json(result))
        click.get_current_context().exit(_status(result.run))
    with closing(memory().run_skill_stream(name, args, **options)) as events:
        run = _relay(events)
    if run.outcome == v1.SKILL_OUTCOME_DRY_RUN:
        say(shlex.join([run.interpreter, run.path, *run.args]))
    elif run.outcome == v1.SKILL_OUTCOME_NOT_FOUND:
        raise _failure(_NOT_FOUND, run.error, _SKILL_LIST)
    elif status := _status(run):
        raise _failure(status, f"{run.skill}: {run.error}")


@click.group(cls=_Group, invoke_without_command=True)
@click.pass_context
def skill(ctx: click.Context) -> None:
    """List, configure and run skills, and read their audit."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_skills)


skill.add_command(use)


def _state(skill: v1.Skill) -> str:
    return "ambiguous" if skill.rival_fact_id else "yes" if skill.executable else "no"


@skill.command("list")
@click.option("--filter", "text", metavar="TEXT", help="Only with this in its name, path or text.")
@click.option("--all", is_flag=True, expose_value=False, hidden=True)  # stg-engine needs it.
def list_skills(text: str | None) -> None:
    """List every skill, executable ones first."""
    skills = memory().list_skills(text)
    if answered_in_json({"skills": skills}):
        return
    rows = [(x.name, _state(x), x.args_template, x.description or dim(x.path)) for x in skills]
    table(["skill", "executable", "arguments", "description"], rows)
    if not skills:
        note("No skill is found. A skill is a fact such as [Skill:Name] -> [Purpose].")


def _show_runs(runs: Iterable[v1.SkillRun], indent: int = 0) -> None:
    rows = [
        (
            dim(when(run.start_time, "seconds")),
            run.skill,
            short_name(v1.SkillOutcome, run.outcome).replace("_", " "),
            f"{run.elapsed_s:.2f}" if run.elapsed_s else "",
            shlex.join(run.args) + (f" (+{run.omitted_args})" if run.omitted_args else ""),
            dim(run.error),
        )
        for run in runs
    ]
    table(["time (UTC)", "skill", "outcome", "seconds", "arguments", "why"], rows, indent=indent)


@skill.command()
@click.argument("name")
def show(name: str) -> None:
    """Show a skill, its facts and its last runs."""
    found = memory().get_skill(name)
    if answered_in_json(found):
        return
    chosen = found.skill
    details = {
        "description": chosen.description,
        "executable": _state(chosen),
        "path": chosen.path,
        "interpreter": chosen.interpreter,
        "arguments": chosen.args_template,
        "timeout": f"{chosen.timeout_s:g} s" if chosen.timeout_s else "",
        "speaks STL": "yes" if chosen.stl_io else "",
        "by the fact": chosen.fact_id,
    }
    say(bold(f"Skill:{chosen.name}"))
    table([], [(dim(label), value) for label, value in details.items() if value], indent=2)
    say(bold("Facts"))
    show_memories(found.facts, full=len(found.facts) > 1, indent=2)
    if found.runs:
        say(bold("Last runs"))
        _show_runs(found.runs, indent=2)


@skill.command()
@click.argument("name")
@click.option("--executable/--no-executable", default=None, help="Allow it to run, or not.")
@click.option("--path", metavar="FILE", help="The script, as an absolute path.")
@click.option("--interpreter", metavar="NAME", help="What runs the script.")
@click.option("--args-template", metavar="TEXT", help="Its arguments, for people to read.")
@click.option(
    "--timeout",
    "timeout_s",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="End it after this long. 0: the daemon's default.",
)
@click.option("--stl-io/--no-stl-io", default=None, help="Note that it speaks STL, or not.")
@click.option("--fact", "fact_id", type=filled, metavar="ID", help="Which of its facts to change.")
def configure(name: str, fact_id: str | None, **changes: Any) -> None:
    """Change how a skill is run.

    It needs the admin right. Empty text removes a value. The status is 3 for no such skill, and 5
    if several of its facts could be meant.
    """
    if all(value is None for value in changes.values()):
        raise click.UsageError("Give something to change, such as --executable.")
    try:
        changed = memory().configure_skill(name, fact_id=fact_id, **changes)
    except FailedPreconditionError as error:
        raise _failure(_AMBIGUOUS, str(error), "Choose one with --fact ID.") from error
    report({"fact_id": changed}, f"Configured {name}, in the fact {changed}.")


@skill.command()
@click.option("--skill", "name", type=filled, metavar="NAME", help="Only this skill.")
@limit_option(20, "attempts")
def history(name: str | None, limit: int) -> None:
    """Show the attempts to run skills, newest first."""
    runs = memory().skill_history(name, limit)
    if not answered_in_json({"runs": runs}):
        _show_runs(runs)
        if not runs:
            note("No attempt is on record.")
