"""The speed benchmark's verdicts and checks. Nothing here is timed."""

import gzip
import itertools
import random
import shutil
import subprocess
import sys

import pytest

from benchmarks.speed import corpus, doors, gcide, page, report, wordnet
from benchmarks.speed.__main__ import DOCS, PARTS, main
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.processes import ROOT, BenchError, Worker
from benchmarks.speed.report import Figure, Row, Section, Target
from benchmarks.speed.run import Run


@pytest.mark.parametrize(
    ("compare", "unit", "ours", "target", "result"),
    [
        (report.beats, "ms", 6, Target(2, 4), "MISSED"),
        (report.beats, "ms", 5, Target(2, 4), "met"),
        (report.beats, "ms", 2, Target(2, 4), "goal met"),
        (report.beats, "/s", 2, Target(2, 4), "MISSED"),
        (report.beats, "/s", 20, Target(2, 4), "met"),
        (report.within, "ms", 21, Target(2, 1.5), "MISSED"),
        (report.within, "ms", 20, Target(2, 1.5), "met"),
        (report.within, "ms", 15, Target(2, 1.5), "goal met"),
        (report.beats, "ms", 1000, None, ""),
    ],
)
def test_a_ratio_is_judged_in_the_direction_of_its_unit(compare, unit, ours, target, result):
    row = compare("work", Figure(ours, unit), "peer", Figure(10, unit), target)
    assert (row.result, row.missed) == (result, result == "MISSED")


def test_a_figure_over_its_limit_is_missed():
    assert [report.limited("lost", Figure(count), 0).missed for count in (0, 1)] == [False, True]


def test_few_samples_give_no_p99():
    assert str(report.latency([n / 1000 for n in range(200, 0, -1)])) == "100 / 198 ms"
    assert str(report.latency([0.003, 0.001, 0.002])) == "2 ms"


def test_a_part_replaces_its_own_figures_and_keeps_the_others(tmp_path):
    for name in (page.PAGE, page.FIGURES):
        shutil.copy(DOCS / name, tmp_path)

    def write(part, *results):
        page.write(tmp_path, PARTS, part, results, "a machine")
        return [(tmp_path / name).read_text("utf-8") for name in (page.PAGE, page.FIGURES)]

    write("agents", Row("kept, as it was", Figure(1)))
    write("doors", Row("stale", Figure(2)), Section("doors", "stale"))
    hidden = report.aside(Row("hidden", Figure(4)))
    shown, figures = write("doors", Row("fresh", Figure(3)), hidden, Section("doors", r"\1 µs"))
    assert "stale" not in shown + figures
    assert shown.index("| fresh | 3 |") < shown.index("| kept, as it was | 1 |")
    assert shown.count(r"\1 µs") == 1
    assert ("hidden" in shown, "hidden" in figures) == (False, True)


def test_a_row_with_a_target_is_never_kept_off_the_page():
    assert not report.aside(report.limited("lost", Figure(1), 0)).aside


def test_a_part_that_fails_costs_only_its_own_figures(tmp_path, monkeypatch, capsys):
    def broken(run):
        yield Row("half done", Figure(1))
        raise KeyError

    for name in (page.PAGE, page.FIGURES):
        shutil.copy(DOCS / name, tmp_path)
    monkeypatch.setattr("benchmarks.speed.parts.facts.measure", broken)
    monkeypatch.setattr("benchmarks.speed.parts.agents.measure", lambda _: [Row("done", Figure(1))])
    monkeypatch.setattr("gc.freeze", lambda: None)
    for name in ("data.noun", "data.verb", "data.adj", "data.adv"):
        (tmp_path / name).touch()
    (tmp_path / "gcide").write_bytes(gzip.compress(b""))
    places = [f"--{flag}={tmp_path}" for flag in ("docs", "folder", "wordnet")]
    arguments = ["facts", "agents", "--write-docs", f"--gcide={tmp_path / 'gcide'}", *places]
    monkeypatch.setattr("sys.argv", ["bench", *arguments])
    assert main() == 1
    assert "Did not finish: facts" in capsys.readouterr().err
    written = (tmp_path / page.PAGE).read_text("utf-8")
    assert ("half done" in written, "| done |" in written) == (False, True)


def made_up_corpus():
    words = ["".join(each) + "on" for each in itertools.product("bdkmt", "aiu", "lrv", "aiu")]
    chooser = random.Random(0)
    facts = {(a, "near", b): None for a, b in (chooser.sample(words, 2) for _ in range(60))}
    return Corpus("made up", list(facts), [" ".join(chooser.sample(words, 8)) for _ in range(60)])


def test_a_corpus_grows_past_its_end_without_repeating():
    source = made_up_corpus()
    for taken in (source.take_facts(500), source.take_sentences(500)):
        assert len(set(taken)) == 500


@pytest.fixture
def run(tmp_path):
    """With so little time, each feature is called once."""
    return Run(tmp_path, [made_up_corpus()], [100], False, 1, 1e-9, 1, 1)


@pytest.mark.parametrize("door", [doors.Library, doors.Python, doors.Http, doors.Mcp])
def test_a_door_answers_each_feature_that_it_offers(run, door):
    with run.store(run.corpora[0], 100) as store, run.daemon() as daemon:
        figures = doors.measured(door, run, store, daemon)
    assert "recall" in figures


def test_an_answer_that_lacks_what_was_asked_gives_no_figure(run):
    with run.store(run.corpora[0], 100) as store:
        store.cases[0].questions[0] = "zebra okapi quagga"
        with pytest.raises(BenchError, match="recall through Library did not show"):
            doors.measured(doors.Library, run, store)


def test_the_dictionary_gives_references_and_whole_sentences(tmp_path):
    entry = (
        "A licence with a {Link}.\n\n"
        'Kettle \\Ket"tle\\, n. [AS. cetel.]\n'
        "   A metal vessel that is used for\n   heating water. See {Tea pot}.\n   [1913 Webster]\n"
    )
    (tmp_path / "gcide").write_bytes(gzip.compress(entry.encode()))
    found = gcide.read(tmp_path / "gcide")
    assert found.facts == [("kettle", "see", "tea_pot")]
    assert found.sentences == ["A metal vessel that is used for heating water."]


def test_an_empty_answer_gives_no_figure(tmp_path):
    with Worker("library", tmp_path) as worker:
        worker.call("create", str(tmp_path / "memory"))
        worker.call("ingest_stl", corpus.stl([("kettle", "hypernym", "pot")]))
        assert len(worker.ask("propagate", ["kettle", "pot"], 60)) == 2
        with pytest.raises(BenchError):
            worker.ask("propagate", ["zebra"], 60)


def test_namesakes_stay_apart_and_a_repeated_pointer_is_one_fact(tmp_path):
    (tmp_path / "data.noun").write_text(
        "  1 A licence\n"
        "00000001 03 n 02 Well 0 shaft 0 002 + 00000001 s 0101 + 00000001 s 0201 | a deep hole  \n"
    )
    (tmp_path / "data.adj").write_text("00000001 00 s 01 well(p) 0 000 | not ill\n")
    (tmp_path / "data.verb").touch()
    (tmp_path / "data.adv").touch()
    assert wordnet.read(tmp_path) == Corpus(
        "WordNet",
        [("well", "derivation", "well_2")],
        ["a deep hole", "not ill"],
    )


def test_missing_wordnet_names_the_package(tmp_path):
    command = [sys.executable, "-m", "benchmarks.speed", "--wordnet", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2
    assert "wordnet-base" in done.stderr
