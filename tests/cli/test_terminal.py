"""What holds for every command: flags, failures, pipes and terminals."""

import json
import os
import pty
import subprocess
import sys

import click
import pytest

from command_line import STG, TIMEOUT_S, run
from stg_client.cli._root import stg as root

HOSTILE = "evil\x1b]0;title\x07\x9b2J\r\u202eend"
RAW = ["\x1b", "\x07", "\x9b", "\r", "\u202e"]


def command_paths(command, ctx, path=()):
    yield path
    if isinstance(command, click.Group):
        for name in command.list_commands(ctx):
            yield from command_paths(command.get_command(ctx, name), ctx, (*path, name))


@pytest.mark.filterwarnings("error")  # Click warns of two parameters with one name.
def test_every_command_has_help_and_takes_agent_and_json(stg):
    paths = list(command_paths(root, click.Context(root)))
    assert {("serve",), ("alias", "add")} <= set(paths)
    for path in paths:
        help = stg(*path, "--help")
        assert "--agent" in help and "--json" in help, path


def test_shared_flags_work_before_between_and_after_the_names(stg):
    stg("--agent", "flags", "concept", "Tea", "--alias", "Cha")
    answers = {
        stg("--agent", "flags", "--json", "alias", "list"),
        stg("alias", "--agent", "flags", "--json", "list"),
        stg("--agent", "other", "alias", "list", "--json", "--agent=flags"),
    }
    assert [json.loads(answer)["aliases"][0]["alias"] for answer in answers] == ["Cha"]


def test_an_empty_agent_does_not_fall_through_to_another(stg):
    assert "empty" in stg.fails("remember", "--agent", "", "Tea.", status=2)


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        (["ingest", "garbage"], 1, "stg remember"),
        (["node", "Nope"], 1, "stg query"),
        (["node", "Newt"], 1, "Did you mean Newton?"),
        (["stats", "--agent", "nobody"], 1, "stg agents"),
        (["propogate", "x"], 2, "Did you mean 'propagate'?"),
        (["recall"], 2, "standard input"),
        (["recall", "x", "--as-of", "03/04/2026"], 2, "2026-03-09"),
        (["forget"], 2, "--concept"),
        (["forget", "--concept", ""], 2, "empty"),
        (["settings", "speed=1"], 2, "decay_rate"),
        (["settings", "decay_rate=fast"], 2, "float"),
        (["ingest-file", "missing.stl"], 2, "missing.stl"),
        (["save", "no/such/folder.stg"], 1, "folder.stg"),
    ],
)
def test_a_failure_exits_non_zero_and_says_what_to_do(stg, newton, arguments, status, advice):
    assert advice in stg.fails(*arguments, status=status)


def test_stored_escapes_show_as_text_everywhere(stg):
    id = stg.write("remember", HOSTILE, "--speaker", "Kiosk", "--meta", f"note={HOSTILE}")
    stg("add-edge", "Kiosk", "Till", "--mod", f"note={HOSTILE}")
    stg("concept", "Kiosk", HOSTILE, "--attr", f"sign={HOSTILE}")
    commands = [
        ["recall", "evil", "--explain", "--full"],
        ["propagate", "evil"],
        ["search", "evil"],
        ["context", "evil", "--format", "text"],
        ["node", "Kiosk"],
        ["query", "Kiosk"],
        ["attrs"],
        ["grep", "evil"],
        ["dump", "--full"],
        ["history", id],
        ["forget", id, "--dry-run"],
        ["select", id],
        ["stimulate", id],
    ]
    for command in commands:
        for form in ([], ["--json"]):
            # With colour allowed, click strips nothing; NO_COLOR would hide a leak.
            output = stg.run(*command, *form, color=True).stdout_bytes.decode()
            assert form or "evil" in output, command
            assert not [each for each in RAW if each in click.unstyle(output)], command
    assert r"evil\x1b]0;title\x07\x9b2J\r\u202eend" in stg("dump")
    assert stg.texts("dump", "--id", id) == [HOSTILE]
    assert "\x1b" not in stg.fails("node", HOSTILE, color=True)


def at_a_terminal(*arguments, typed=b"", **settings):
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        terminal.write(typed)
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        subprocess.run([STG, *arguments], env=os.environ | settings, timeout=TIMEOUT_S, **streams)
        os.close(theirs)
        output = b""
        try:
            while part := terminal.read(65_536):
                output += part
        except OSError:  # How Linux says that the other end is closed.
            pass
    return output


def test_colour_is_for_terminals_without_no_color(stg, newton):
    assert b"\x1b[" in at_a_terminal("dump")
    plain = at_a_terminal("dump", NO_COLOR="1")
    assert b"Newton" in plain and b"\x1b" not in plain
    assert "\x1b" not in run(STG, "dump").stdout


def test_a_person_is_asked_before_a_filter_erases(stg, newton):
    assert b"Would erase 3 memories" in at_a_terminal("forget", "--concept=Calculus", typed=b"n\n")
    assert len(stg.texts("dump")) == 4
    at_a_terminal("forget", "--concept=Calculus", typed=b"y\n")
    assert len(stg.texts("dump")) == 1


def test_a_closed_pipe_ends_a_command_quietly(stg, newton):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([STG, "dump"], stdout=writer, stderr=subprocess.PIPE, timeout=TIMEOUT_S)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_text_that_the_terminal_cannot_show_is_spelled_out(stg):
    stg("remember", "東京 is far.")
    narrow = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert r"\u6771\u4eac is far." in run(STG, "dump", env=narrow).stdout
    assert "東京 is far." in run(STG, "dump", "--json", env=narrow).stdout


def test_columns_line_up_around_wide_characters(stg):
    stg("concept", "東京", "--attr", "size=big")
    stg("concept", "Oslo", "--attr", "size=small")
    assert sorted(stg("attrs").splitlines()[1:]) == ["Oslo     size=small", "東京     size=big"]


def test_the_shell_completes_commands_and_flags(stg):
    assert "_STG_COMPLETE" in stg("completion", "zsh")
    for words, completed in [("stg propa", "propagate"), ("stg recall --expl", "--explain")]:
        asking = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        environment = os.environ | asking | {"_STG_COMPLETE": "bash_complete"}
        assert run(STG, env=environment).stdout == f"plain,{completed}\n"


def test_propagate_loads_nothing_that_it_does_not_need(stg, newton):
    report = run(sys.executable, "-X", "importtime", STG, "propagate", "Newton").stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "grpc" in loaded
    slow = {"importlib.metadata", "stg_engine", "stg_daemon", "trio", "networkx", "rich"}
    assert not loaded & slow
