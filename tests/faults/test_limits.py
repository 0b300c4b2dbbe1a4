"""Input past a limit is refused by name, in a process with a cap on memory and processor time."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor

import pytest

import oversized
from stg_api import InvalidArgumentError


@pytest.fixture(scope="module")
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", "stg_engine"])
    return context


@pytest.mark.parametrize(
    "name",
    [
        *oversized.CASES,
        *(pytest.param(name, marks=pytest.mark.torture) for name in oversized.LONG_CASES),
    ],
)
def test_it_is_refused_within_the_caps(processes, name):
    with ProcessPoolExecutor(1, processes) as pool:  # A process that passes a cap breaks the pool.
        kind, message, is_unchanged = pool.submit(oversized.attempt, name).result()
    assert kind in ("InvalidArgumentError", "StlError", "DamagedStoreError"), message
    assert re.search((oversized.CASES | oversized.LONG_CASES)[name][1], message), message
    assert len(message) < 2_000
    assert is_unchanged


def test_a_file_over_the_limit_is_not_read(engine, tmp_path):
    with (tmp_path / "holes.stgx").open("wb") as file:
        file.truncate((1 << 30) + 1)
    with pytest.raises(InvalidArgumentError, match="1 GiB"):
        engine.import_file(tmp_path / "holes.stgx")


def test_a_pattern_that_would_backtrack_is_answered(engine):
    engine.remember("a" * 1_000_000)
    assert not engine.list_memories(pattern="(a+)+b").memories
    assert engine.list_memories(pattern="^(a|aa){0,50}a").memories


def test_markdown_nested_within_the_limit_loses_nothing(engine):
    lines = [f"{'  ' * level}- Level {level}" for level in range(45)]
    engine.import_bytes("\n".join([*lines, "", "The end"]).encode(), name="deep.md")
    assert [each.text for each in engine.dump()] == [*(it.lstrip(" -") for it in lines), "The end"]
