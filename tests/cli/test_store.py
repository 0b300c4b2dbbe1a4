"""Storing, correcting and erasing."""

import pytest

from command_line import FROM_NEWTON, NEWTON
from stg_engine import STGEngine


def test_ingest_says_what_was_new(stg):
    assert "4 new, 0 already known" in stg("ingest", input=NEWTON)
    assert "1 new, 1 already known" in stg("ingest", NEWTON.splitlines()[0], "[A] -> [B]")


def test_one_bad_line_stores_nothing_and_is_named(stg, newton, tmp_path):
    file = tmp_path / "notes.stl"
    file.write_text("[A] -> [B]\n[C] -> \n")
    error = stg.fails("ingest-file", file)
    assert "notes.stl" in error and "line 2" in error
    assert stg.json("stats")["edge_count"] == 4


def test_an_empty_file_is_pointed_out(stg):
    assert "empty" in stg.run("ingest-file", "-", input="").stderr


def test_ingest_file_reports_the_prose_that_it_passed_over(stg, tmp_path):
    file = tmp_path / "notes.md"
    file.write_text("Some notes.\nAnd more.\n- [A] -> [B]\n")
    result = stg.run("ingest-file", file, "--created-at", "2024-05-01")
    assert "not STL: 1-2" in result.stderr
    assert stg.json("dump")["memories"][0]["time"] == "2024-05-01T00:00:00Z"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_from_windows_reads_like_any_other(stg, tmp_path, encoding):
    file = tmp_path / "notes.stl"
    file.write_bytes("[Gödel] -> [Zürich]\r\n".encode(encoding))
    stg("ingest-file", file)
    assert stg.json("dump")["memories"][0]["source"]["name"] == "Gödel"


def test_a_file_in_another_encoding_is_refused_until_it_is_named(stg, tmp_path):
    file = tmp_path / "notes.stl"
    file.write_bytes("[A] -> [B]\n[Gödel] -> [Zürich]\n".encode("cp1252"))
    error = stg.fails("ingest-file", file)
    assert "line 2" in error and "--encoding" in error
    stg("ingest-file", file, "--encoding", "windows-1252")
    assert "Zürich" in stg("node", "Gödel")


def test_remember_keeps_all_that_it_is_given(stg):
    flags = ["--speaker=kiosk", "--thread=t", "--about=Tea", "--source=chat", "--key=k", "--pin"]
    flags += ["--time=2026-03-09T07:15+01:00", "--meta=n=3", "--meta=zip=007", '--meta=s="3"']
    stg("remember", *flags, input="Tea is\nat four.\n")
    [memory] = stg.json("dump", "--kind", "episode")["memories"]
    expected = {
        "text": "Tea is\nat four.",
        "speaker": "kiosk",
        "thread": "t",
        "sources": ["chat"],
        "key": "k",
        "pinned": True,
        "time": "2026-03-09T06:15:00Z",
        "metadata": {"n": 3, "zip": "007", "s": "3"},
    }
    assert {name: memory[name] for name in expected} == expected
    assert memory["about"][0]["name"] == "Tea"


def test_a_key_supersedes_and_history_keeps_both(stg):
    old = stg.write("remember", "--key=day", "--time=2025-01-01", "We release on Tuesdays.")
    assert f"Superseded: {old}" in stg("remember", "--key=day", "We release on Thursdays.")
    assert "Thursdays" in stg.texts("recall", "When do we release?")[0]
    assert "Tuesdays" in stg.texts("recall", "When do we release?", "--as-of=2025-06-01")[0]
    assert stg("history", old) == stg("history", "--key", "day")
    assert "Tuesdays. [superseded by" in stg("history", old)


def test_negative_numbers_are_arguments_not_flags(stg, newton):
    state = stg.write("state", "-0.5", "0.25")
    assert stg.json("dump", "--id", state)["memories"][0]["valence"] == -0.5
    stg("connect", "Newton", "Leibniz", "-0.75")
    assert "-0.75" in stg("node", "Newton")
    assert stg.json("stimulate", "Newton", "-0.5")["reached"][0]["force"] == -0.5


def test_add_edge_takes_names_literally_and_merge_changes_it(stg):
    stg("add-edge", "std::vec", "Rust", "--relation", "part of", "--mod", "since=2015")
    assert "since=2015" in stg("node", "std::vec")
    stg("add-edge", "Cargo", "Rust", "--confidence", "0.6")
    stg("merge", "[Cargo] -> [Rust] ::mod(confidence=0.99)")
    assert stg.json("dump", "--concept=Cargo")["memories"][0]["confidence"] == pytest.approx(0.99)


def test_an_alias_works_until_it_is_removed(stg, newton):
    stg("alias", "add", "Sir Isaac", "Newton")
    assert stg("alias", "resolve", "sir isaac") == "Newton\n"
    assert "Sir Isaac" in stg("alias", "list")
    stg("alias", "remove", "Sir Isaac")
    stg.fails("alias", "resolve", "Sir Isaac")


def test_a_pinned_memory_opens_the_context(stg, newton):
    id = stg.write("remember", "Never deploy on Fridays.")
    stg("pin", id)
    assert "Fridays" in stg("context", "Newton")
    stg("unpin", id)
    assert "Fridays" not in stg("context", "Newton")


def test_forget_erases_only_when_it_is_no_dry_run(stg, newton):
    id = stg.write("remember", "The code word is zanzibar.")
    preview = stg("forget", id, "--dry-run")
    assert "zanzibar" in preview and "Would erase 1 memory" in preview
    assert stg.texts("grep", "zanzibar")
    assert "Erased 1 memory" in stg("forget", id)
    assert not stg.texts("grep", "zanzibar")
    stg.fails("forget", id)


def test_a_saved_file_opens_in_the_library(stg, newton, tmp_path):
    stg("save", tmp_path / "my_memory.stg")
    assert STGEngine.load(tmp_path / "my_memory.stg").propagate("Newton") == FROM_NEWTON


def test_agents_are_listed_and_deleted(stg):
    stg("remember", "--agent", "short-lived", "Hello.")
    assert "short-lived" in stg("agents")
    stg("agents", "delete", "short-lived")
    assert "short-lived" not in stg("agents", "list")
