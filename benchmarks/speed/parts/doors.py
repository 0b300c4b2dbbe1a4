"""Every feature through every door that offers it."""

import gzip
from collections.abc import Iterator

from benchmarks.speed import doors
from benchmarks.speed.relays import WASM_FOLDER
from benchmarks.speed.report import Figure, Row, Section, aside, grid
from benchmarks.speed.run import TARGET_SIZE, Run

_DOORS = (doors.Python, doors.Go, doors.Http, doors.Mcp, doors.Cli, doors.WebAssembly)


def measure(run: Run) -> Iterator[Row | Section]:
    shown = run.corpora[0], run.nearest(TARGET_SIZE)
    for corpus, size in run.stores():
        columns: dict[str, dict[str, Figure]] = {}
        with run.store(corpus, size) as store, run.daemon() as daemon:
            # The part `growth` has the library's figures at every size.
            for door in (doors.Library, *_DOORS) if (corpus, size) == shown else _DOORS:
                columns[door.name] = doors.measured(door, run, store, daemon)
                for name, figure in columns[door.name].items():
                    yield aside(Row(f"{name}, {store.label}, {door.name}", figure))
        if (corpus, size) == shown:
            yield Section("doors", grid(columns))
    package = [(WASM_FOLDER / "dist" / name).read_bytes() for name in ("stg.wasm", "index.js")]
    size = sum(len(gzip.compress(each)) for each in package)
    yield Row("The WebAssembly package, with gzip", Figure(size / 1e3, "kB"))
