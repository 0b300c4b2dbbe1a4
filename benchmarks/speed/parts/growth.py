"""Every feature of the library at each size, and how it grows from one size to the next."""

from collections.abc import Iterator

from benchmarks.speed import doors
from benchmarks.speed.features import FEATURES
from benchmarks.speed.report import Figure, Row, Section, aside, grid, limited, milliseconds
from benchmarks.speed.run import Run
from benchmarks.speed.store import Store

_LOAD, _RESIDENT = "load and answer", "resident memory"
_WHOLE = {_LOAD, _RESIDENT, *(feature.name for feature in FEATURES if feature.whole)}
_LINEAR = ("ingest the facts", "ingest the sentences", _LOAD, "dream", "export", _RESIDENT)
_LEVEL = ("remember", "add a fact", "recall")
# Both allow for a store that has outgrown the processor's caches.
_MAX_LINEAR_EXCESS = 2
_MAX_LEVEL_GROWTH = 3


def _figures(run: Run, store: Store) -> dict[str, Figure]:
    figures = doors.measured(doors.Library, run, store)
    with run.worker("library") as worker:
        seconds, grown = run.first_answer(worker, str(store.file), store.cases[0].name)
    return figures | {_LOAD: milliseconds(seconds), _RESIDENT: Figure(grown / 1e6, "MB")}


def measure(run: Run) -> Iterator[Row | Section]:
    columns: dict[str, dict[str, Figure]] = {}
    for corpus in run.corpora:
        for size in run.sizes:
            with run.store(corpus, size) as store:
                columns[store.label] = figures = _figures(run, store)
            for name, figure in figures.items():
                yield aside(Row(f"{name}, {store.label}", figure))
        if len(run.sizes) < 2:
            continue
        *_, smaller, larger = columns.values()
        growth = {name: Figure(larger[name].value / smaller[name].value, "x") for name in larger}
        columns[f"Growth, {corpus.name}"] = growth
        step = f"from {run.sizes[-2]:,} to {run.sizes[-1]:,} of {corpus.name}"
        linear = _MAX_LINEAR_EXCESS * run.sizes[-1] / run.sizes[-2]
        for names, limit in ((_LINEAR, linear), (_LEVEL, _MAX_LEVEL_GROWTH)):
            worst = max(names, key=lambda name: growth[name].value)
            yield limited(f"Most growth among {', '.join(names)}, {step}", growth[worst], limit)
    yield Section("growth", grid(columns, marked=_WHOLE))
