"""The speed benchmark's verdicts and checks. Nothing here is timed."""

import subprocess
import sys

import pytest

from benchmarks.speed import report, wordnet
from benchmarks.speed.__main__ import DOCS, PARTS
from benchmarks.speed.processes import ROOT, BenchError, Worker
from benchmarks.speed.report import Figure, Target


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


@pytest.mark.parametrize("part", PARTS)
def test_writing_a_table_replaces_only_the_one_before(part):
    page = DOCS.read_text(encoding="utf-8")
    twice = report.between_markers(report.between_markers(page, part, "first"), part, r"\1 µs")
    assert twice == report.between_markers(page, part, r"\1 µs")
    assert twice.count(r"\1 µs") == 1
    assert twice.count("\n## ") == page.count("\n## ")


def test_an_empty_answer_gives_no_figure(tmp_path):
    with Worker("library", tmp_path) as worker:
        worker.call("create", str(tmp_path / "memory"))
        worker.call("ingest_stl", wordnet.stl([("kettle", "hypernym", "pot")]))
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
    assert wordnet.read(tmp_path) == (
        [("well", "derivation", "well_2")],
        ["a deep hole", "not ill"],
    )


def test_missing_wordnet_names_the_package(tmp_path):
    command = [sys.executable, "-m", "benchmarks.speed", "--wordnet", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2
    assert "wordnet-base" in done.stderr
