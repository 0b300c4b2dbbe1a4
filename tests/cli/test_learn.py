"""Feedback, time and watching."""

import json
import re
import signal
import subprocess

import pytest

from command_line import STG, TIMEOUT_S

A_YEAR_OF_TICKS = 365 * 24 * 60


def test_select_takes_the_numbers_that_propagate_showed(stg, newton):
    concepts = stg.json("propagate", "Newton")["concepts"]
    assert stg.json("select", "1,3")["ids"] == [concepts[0]["id"], concepts[2]["id"]]
    assert "Physics" in stg("select", "Physics")
    assert "focus" in stg("recall", "Physics", "--explain")
    stg("feedback", "session-end")
    assert "focus" not in stg("recall", "Physics", "--explain")


def test_reinforce_teaches_an_answer_and_can_be_taken_back(stg):
    stg("remember", "The wifi password is on the fridge.")
    id = stg.write("remember", "Ask at reception.")
    question = "What is the wifi password?"
    stg("reinforce", question, "--useful", id)
    assert "Ask at reception." in stg.texts("recall", question)
    stg("reinforce", question, "--useless", id)
    assert "Ask at reception." not in stg.texts("recall", question)


def test_learn_path_raises_salience(stg, newton):
    output = stg("learn", "path", "Newton", "Calculus", "Physics")
    changes = re.findall(r"(\d\.\d{3}) -> (\d\.\d{3})", output)
    assert [old < new for old, new in changes] == [True, True]


def test_activation_decays_by_the_tick(stg):
    stg("settings", "manual_ticks=true", "decay-rate=0.9")
    stg("concept", "Rust", "Systems Language")
    assert stg.json("tick", 5) == {"tick": 5}
    assert stg.json("search", "Rust")["memories"][0]["activation"] == pytest.approx(0.59049)
    assert stg.json("stimulate", "Rust")["reached"][0]["activation"] > 0.6


def test_pruning_makes_dormant_and_only_purge_erases(stg):
    stg("settings", "manual_ticks=true")
    stg("remember", "The old router is in the attic.")
    stg("tick", A_YEAR_OF_TICKS)
    for command in ["prune", "dream"]:
        assert "Would make 1 memory dormant" in stg(command, "--dry-run")
    assert stg.texts("pruned") == []
    assert "attic" in stg("prune", "--days", 30)
    assert "attic. [dormant]" in stg("pruned")
    assert "Would erase 1" in stg("purge", "--dry-run")
    assert "Erased 1" in stg("purge")
    assert stg.texts("dump") == []


def test_settings_and_the_schedule_show_a_change(stg):
    stg("settings", "single_valued=works at, lives in", "dream_interval_s=0")
    assert len(stg.json("settings")["single_valued"]["names"]) == 2
    assert re.search(r"dream_interval_s +0\n", stg("settings"))
    assert re.search(r"dream +never +none", stg("schedule"))
    assert re.search(r"dream +\d{4}-", stg("schedule", "--run", "dream"))


def watching(*flags):
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    watcher = subprocess.Popen([STG, "watch", *flags], text=True, **pipes)
    assert "Watching" in watcher.stderr.readline()
    return watcher


def test_watch_shows_changes_live_and_resumes_from_its_cursor(stg, newton):
    watcher = watching()
    try:
        stg("remember", "First\x1b[2J.")
        assert re.search(r"created .*First\\x1b\[2J\.", watcher.stdout.readline())
    finally:
        watcher.send_signal(signal.SIGINT)
    farewell = watcher.communicate(timeout=TIMEOUT_S)[1]
    assert watcher.returncode == 0
    stg("remember", "Second.")
    event = stg.json("watch", "--cursor", farewell.split()[-1], "--count", 1)
    assert event["change"]["items"][0]["memory"]["text"] == "Second."


def test_watch_shows_activations(stg, newton):
    watcher = watching("--node", "Physics", "--count", "1", "--json")
    try:
        stg("stimulate", "Physics")
        event = json.loads(watcher.communicate(timeout=TIMEOUT_S)[0])
    finally:
        watcher.kill()
    assert "CAUSE_STIMULATED" in {each["cause"] for each in event["activations"]["activations"]}
