"""Guards the required evidence recall. `make bench-recall` measures much more."""

import pytest

from benchmarks.recall import living
from benchmarks.recall.data import SETS
from benchmarks.recall.harness import Report, evidence_recall, untouched

pytestmark = pytest.mark.usefixtures("shared")


@pytest.mark.parametrize("data_set", SETS, ids=lambda each: each.name)
def test_evidence_recall_reaches_the_required_figure(data_set):
    assert evidence_recall(untouched(data_set), data_set.k) >= data_set.required


@pytest.mark.parametrize("check", [living.used, living.aged, living.taught, living.mistaught])
def test_a_living_memory_recalls_no_worse(check):
    report = Report()
    check(report)
    assert report.missed == []
