"""Commands that bring files in and take a memory out."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from stg_api import FILE_ENDINGS, DamagedStoreError, InvalidArgumentError, v1
from stg_api._porting import MAX_IMPORT_BYTES
from stg_client.cli._failure import Failure
from stg_client.cli._input import STANDARD_INPUT, name_of
from stg_client.cli._output import (
    answered_in_json,
    as_text,
    count,
    note,
    report,
    say,
    say_lines,
    working,
)
from stg_client.cli._session import agent_name, client, given, memory, wants_json
from stg_client.cli._views import short_name, some

_EXPORTS = ("stgx", "stl", "graphml")
_IMPORTS = [
    short_name(v1.FileFormat, each)
    for each in v1.FileFormat.values()
    if each not in (v1.FILE_FORMAT_UNSPECIFIED, v1.FILE_FORMAT_GRAPHML)
]
_NOTES = (v1.FILE_FORMAT_MARKDOWN, v1.FILE_FORMAT_TEXT, v1.FILE_FORMAT_STL)
_NOUNS = {name: name.replace("_", " ")[:-1] for name in v1.ImportCounts.DESCRIPTOR.fields_by_name}
_NOUNS["aliases"] = "alias"
# The share of a file's time that has passed when each stage begins, roughly.
_PERCENT_DONE = {
    v1.IMPORT_STAGE_READING: 10,
    v1.IMPORT_STAGE_STORING: 60,
    v1.IMPORT_STAGE_DONE: 100,
}


class _Source(NamedTuple):
    path: str
    name: str
    agent: str


def _sources(path: str) -> list[_Source]:
    folder = Path(path)
    if path == STANDARD_INPUT or not folder.is_dir():
        return [_Source(path, "" if path == STANDARD_INPUT else folder.name, agent_name())]
    if (folder / "memory.stg").is_file() and not any(folder.glob("*/memory.stg")):
        return _sources(str(folder / "memory.stg"))
    if homes := sorted(folder.glob("*/memory.stg")):
        return _stg_engine_agents(folder, homes)
    files = [
        each
        for each in sorted(folder.rglob("*"))
        if each.is_file() and not any(it.startswith(".") for it in each.relative_to(folder).parts)
    ]
    notes = [it for it in files if FILE_ENDINGS.get(it.suffix.lower()) in _NOTES]
    if not notes:
        raise Failure(
            f"{path} has no stg-engine agents and no Markdown, text or STL files.",
            "Name the files to import.",
        )
    if others := [str(it.relative_to(folder)) for it in sorted({*files} - {*notes})]:
        note(f"Passed over {count(len(others), 'file')} of other kinds: {some(others)}.")
    filled = (it for it in notes if it.stat().st_size)
    return [_Source(str(it), it.relative_to(folder).as_posix(), agent_name()) for it in filled]


def _stg_engine_agents(folder: Path, files: list[Path]) -> list[_Source]:
    sources = [_Source(str(it), f"{it.parent.name}/{it.name}", it.parent.name) for it in files]
    if (folder / "memory.stg").is_file():
        sources.insert(0, _Source(str(folder / "memory.stg"), "memory.stg", "default"))
    if chosen := given().get("agent"):
        sources = [each for each in sources if each.agent == chosen]
        if not sources:
            raise Failure(
                f"{folder} has no agent {chosen!r}.",
                "To import an agent under another name, give the path of its memory.stg.",
            )
    if (folder / "config.json").exists():
        note(f"{folder / 'config.json'} is not imported: skills are set up in config.toml here.")
    return sources


@contextmanager
def _bar(sources: Sequence[_Source]) -> Iterator[Callable[[int, v1.ImportStage], None]]:
    """Gives a function of a file's index and its stage, which draws a bar on a terminal."""
    bar: Any  # Its types allow no label for the present item without an iterable.
    with click.progressbar(
        length=100 * len(sources),
        label="Importing",
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
        show_eta=len(sources) > 1,
        item_show_func=lambda text: text,
    ) as bar:

        def advance(index: int, stage: v1.ImportStage) -> None:
            doing = f"{short_name(v1.ImportStage, stage)} {as_text(sources[index].name)}"
            bar.update(100 * index + _PERCENT_DONE[stage] - bar.pos, doing)

        yield advance


def _import(source: _Source, **options: Any) -> v1.ImportReport:
    agent = client().agent(source.agent)
    if source.path == STANDARD_INPUT:
        return agent.import_bytes(sys.stdin.buffer.read(MAX_IMPORT_BYTES + 1), **options)
    return agent.import_file(source.path, name=source.name, **options)


def _counts(counts: v1.ImportCounts) -> str:
    return ", ".join(
        count(number, _NOUNS[field.name], field.name.replace("_", " "))
        for field, number in counts.ListFields()
    )


def _show(source: _Source, result: v1.ImportReport) -> None:
    format = short_name(v1.FileFormat, result.format)
    say(f"{name_of(source.path)} ({format}) into the agent {source.agent}")
    say("  Would add:" if result.dry_run else "  Added:", f"{_counts(result.added) or 'nothing'}.")
    if present := _counts(result.present):
        say(f"  Already there: {present}.")
    if result.conflicts:
        say(f"  Kept the agent's own {count(result.conflicts, 'value')} where the file differs.")
    if left_out := [f"{what} ({number:,})" for what, number in sorted(result.left_out.items())]:
        say(f"  Left out: {', '.join(left_out)}.")
    if result.skills_switched_off:
        say(f"  Skills switched off: {some(result.skills_switched_off)}.")
    for text in result.notes:
        say(f"  {text}")


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True))
@click.option("--format", type=click.Choice(_IMPORTS), help="Default: by content and ending.")
@click.option("--dry-run", is_flag=True, help="Report what would be added, and store nothing.")
@click.option("--encoding", metavar="NAME", help="Of a text file. Default: utf-8.")
@click.option("--date-format", metavar="PATTERN", help='Of a CSV file\'s dates, as "%d/%m/%Y".')
def import_(paths: Sequence[str], **options: Any) -> None:
    """Add what files hold: another memory, a table or notes.

    It reads our own exports, files of stg-engine, LoomDB backups, the MCP memory server's file,
    STL, CSV, Markdown and text. Each file is stored whole or not at all, and is left as it is.
    Importing it again adds nothing. A path may also be `-` for standard input, a folder of notes,
    or stg-engine's folder, whose agents keep their names.

    \b
      stg import ~/.stg
      stg import --dry-run people.csv
    """
    sources = [source for path in paths for source in _sources(path)]
    done, failures = [], []
    client()  # So that the daemon starts before the bar is drawn.
    try:
        with _bar(sources) as advance:
            for index, source in enumerate(sources):
                try:
                    result = _import(source, progress=partial(advance, index), **options)
                except (InvalidArgumentError, DamagedStoreError) as error:
                    failures.append(str(error))
                else:
                    done.append((source, result))
    finally:
        files = [{"path": it.path, "agent": it.agent, "report": result} for it, result in done]
        if (done or not failures) and not answered_in_json({"files": files}):
            for source, result in done:
                _show(source, result)
    if failures:
        which = "this file" if len(failures) == 1 else "these files"
        raise Failure("\n".join(failures), f"Nothing of {which} was stored.")


@click.command()
@click.argument("file", default=STANDARD_INPUT, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--format", type=click.Choice(_EXPORTS), help="Default: by the ending, else stgx.")
def export(file: str, format: str | None) -> None:
    """Write the agent's memory to a file, or to standard output.

    The format stgx loses nothing, and `stg import` reads it. STL holds the facts and attributes,
    and GraphML is for programs that draw or analyse graphs.

    \b
      stg export memory.stgx
      stg export --format stl | grep Newton
    """
    if file != STANDARD_INPUT:
        agent = memory()
        with working("Exporting"):
            notes = agent.export_file(file, format)
        size = Path(file).stat().st_size
        report({"path": file, "bytes": size, "notes": notes}, f"Wrote {size:,} bytes to {file}.")
    else:
        if wants_json() or (sys.stdout.isatty() and format in (None, "stgx")):
            raise click.UsageError("Give a file to write to.")
        request = v1.ExportRequest(format=f"FILE_FORMAT_{(format or 'stgx').upper()}")
        parts = list(memory().stream(request, v1.ExportResponse))
        data, notes = b"".join(part.data for part in parts), list(parts[0].notes)
        if sys.stdout.isatty():
            say_lines(data.decode())
        else:
            click.echo(data, nl=False)
    for text in [] if wants_json() else notes:
        note(text)


globals()["import"] = import_  # A command is found by its name, and this one is a keyword.
