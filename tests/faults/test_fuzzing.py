"""Seeded mutations of sound files: each is stored whole and works, or is refused in plain words."""

import json
import math
import random
import re
import struct
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from bad_requests import SEED
from stg_api import DamagedStoreError, InvalidArgumentError, StlError
from stg_engine import STGEngine, parse_stl

SAMPLES = Path(__file__).resolve().parents[1] / "porting" / "samples"
NOW = 1_780_000_000.0
STL = """\
# A comment
[Sci.Phys:Newton] -> [Gravity] ::mod(rule="causal", confidence=0.9, time="1687-07-05", n=-3)
- `[Ada] → [Mill] -> [Corn] ::mod(status='at', certainty=90%, exclusive=true)`,
> [Ada] -> [Ada] ::mod(action="intrinsic_properties", age=36, note="a \\"b\\"\\n")
Some prose [with a link](x).
```python
[not] -> [this]
```
```stl
[東京] -> [日本] ::mod(
  source="atlas", timestamp=1700000000 // why
)
```
"""
PIECES = [
    *"[]{}()\"'`:=,;|#\\/%<>-*\n\r\t\0\x1b\u2028\ufeff\u0301“”，→ßİ𝒳",
    *("->", "::mod(", "```", "---\n", "\\ud800", "\\u0000", "null", "NaN", "1e999", "-1", "0"),
    *("9" * 30, "9" * 5_000, "x" * 300, "0000-00-00", "9999-12-31T23:59:59-23:59", "0001-01-01+01"),
]
CELLS = [
    None,
    "",
    " ",
    0,
    -1,
    2**63 - 1,
    1e308,
    float("inf"),
    1e-9,
    b"\xff",
    "x" * 300,
    "Ada",
    "\0",
]
CELLS += ["[]", "{", "1", "[" * 5_000, "0001-01-01T00:00+01:00", '{"a": "\\ud800"}']
JSON = [None, "", -1, 0, 2**70, 10**400, 1e308, 1e-320, [], {}, True, "x" * 300, "\ud800", "Ada"]
STG_ENGINE = """
    CREATE TABLE nodes (name, namespace, anchor_type, metadata_json, self_relevance);
    INSERT INTO nodes VALUES ('Ada', 'Person', 'Name', '{"age": 36}', 0.5);
    CREATE TABLE edges (source, target, confidence, strength, salience, rule, time, modifiers_json,
        session_id, created_at, edge_class, delay_k);
    INSERT INTO edges VALUES
        ('Ada', 'Mill', 0.9, 0.5, 0.5, 'causal', '2020',
            '{"status": "at", "superseded_by": "Pier", "superseded_at": 2e9}',
            's', 1e9, 'knowledge', 0),
        ('Ada', 'Pier', 0.9, 0.4, 0.7, NULL, NULL, '{"status": "at"}', NULL, 2e9, 'temporal', 1);
    CREATE TABLE aliases (alias, canonical);
    INSERT INTO aliases VALUES ('Countess', 'Ada');
    CREATE TABLE events (event_id, session_id, timestamp, title, description, tags_json);
    INSERT INTO events VALUES ('e1', 's', '2025-05-06', 'Launch', 'It went well.', '["work"]');
    CREATE TABLE belief_evolutions (id, old_anchor, new_anchor, description);
    INSERT INTO belief_evolutions VALUES (1, 'Logic', 'Magic', 'Why not');
    CREATE TABLE skill_invocations (invocation_id, timestamp, skill_name, args_preview, exit_code,
        elapsed_s, bytes_out);
    INSERT INTO skill_invocations VALUES ('i1', 1e9, 'Skill:Greet', 'World', 0, 0.1, 5);
"""


def new_engine():
    return STGEngine(clock=lambda: NOW)


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 4])):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        length = chance.choice([0, 1, 1, 2, 8, 64])
        kinds = [b"", chance.randbytes(1), data[other : other + length]]
        data[at : at + length] = chance.choice([*kinds, *[chance.choice(PIECES).encode()] * 3])
    return bytes(data)


def overwritten(data, chance):
    """Changes bytes that are in use, and moves none."""
    data = bytearray(data)
    used = [at for at, byte in enumerate(data) if byte]
    for at in chance.sample(used, chance.choice([1, 1, 2, 4])):
        data[at] = chance.choice([0, 1, 127, 255, data[at] ^ 1 << chance.randrange(8)])
    return bytes(data)


def with_another_value(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = with_another_value(value[key], chance)
        return value
    return chance.choice(JSON)


def mutated_json(data, chance):
    if chance.random() < 0.3:
        return mutated(data, chance)
    parts = data.splitlines() if b"entityType" in data else [data]
    values = [json.loads(part) for part in parts]
    for _ in range(chance.choice([1, 2, 3])):
        at = chance.randrange(len(values))
        values[at] = with_another_value(values[at], chance)
    return "\n".join(map(json.dumps, values)).encode()


def mutated_export(data, chance):
    body = overwritten(data[:-4], chance)  # With a right checksum, or no record would be read.
    return body + zlib.crc32(body).to_bytes(4, "little")


def mutated_tables(data, chance):
    if chance.random() < 0.3:
        return overwritten(data, chance)
    with closing(apsw.Connection(":memory:")) as db:
        db.deserialize("main", data)
        query = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
        for table, column in chance.sample(db.execute(query).fetchall(), chance.choice([1, 2])):
            value = chance.choice(CELLS)
            if column.endswith("_json") and chance.random() < 0.7:
                keys = [
                    "status",
                    "time",
                    "source",
                    "superseded_at",
                    "action",
                    "exclusive",
                    "",
                    "A b",
                ]
                value = json.dumps({chance.choice(keys): chance.choice(JSON)})
            db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = 1", (value,))
        return db.serialize("main")


def lived_in():
    engine = new_engine()
    engine.write(SEED)
    engine.connect("Ada", "Mill", 0.5)
    engine.reinforce("Where is Ada?", useful=["f:2"])
    engine.recall("Ada")
    engine.select(["Ada"])
    engine.dream()
    return engine


def sound_file(name, folder):
    if name == "export.stgx":
        return lived_in().export_bytes()
    if name == "backup.stg":
        lived_in().save(folder / name)
        return (folder / name).read_bytes()
    if name == "stg-engine.stg":
        with closing(apsw.Connection(":memory:")) as db:
            db.execute(STG_ENGINE)
            return db.serialize("main")
    return STL.encode() if name == "rich.stl" else (SAMPLES / name).read_bytes()


MUTATORS = {
    **{path.name: mutated for path in sorted(SAMPLES.iterdir())},
    "rich.stl": mutated,
    "loomdb-old.json": mutated_json,
    "memory.jsonl": mutated_json,
    "export.stgx": mutated_export,
    "backup.stg": overwritten,
    "stg-engine.stg": mutated_tables,
}


def check_import(name, data, is_empty):
    """Returns whether it was stored."""
    engine = new_engine()
    if not is_empty:
        engine.ingest_stl("[Ada] -> [Tea]")
    before = engine.export_bytes()
    try:
        engine.import_bytes(data, name=name)
    except (InvalidArgumentError, DamagedStoreError) as error:
        assert name in str(error) and len(str(error)) < 1_000
        assert engine.export_bytes() == before
        return False
    held = engine.dump()
    answers = [held, engine.recall("Where does Ada work?", explain=True), engine.get_stats()]
    assert not re.search(r": -?(nan|inf)\b(?!['\"])", str(answers).replace("\\", '"\n')[:100_000])
    engine.remember("Ada came.")
    engine.dream()
    again = new_engine()
    again.import_bytes(engine.export_bytes())
    assert len(again.dump()) == len(engine.dump())
    for format in ("stl", "graphml"):
        engine.export_bytes(format)
    return True


@pytest.mark.parametrize("runs", [100, pytest.param(3_000, marks=pytest.mark.torture)])
@pytest.mark.parametrize("name", MUTATORS)
def test_a_mutated_file_is_stored_whole_or_refused(name, runs, tmp_path):
    sound, stored = sound_file(name, tmp_path), Counter()
    assert check_import(name, sound, True)
    for run in range(runs):
        data = MUTATORS[name](sound, random.Random(f"{name} {run}"))
        try:
            stored[check_import(name, data, run % 2)] += 1
        except BaseException as error:
            (tmp_path / name).write_bytes(data)
            error.add_note(f"Run {run}, kept as {tmp_path / name}")
            raise
    print(f"{name}: {stored[True]:,} stored, {stored[False]:,} refused")
    assert stored[True] and stored[False]


@pytest.mark.parametrize("other", [b"\x11" + struct.pack("<d", math.nan), b"\x79" + bytes(8)])
def test_an_export_with_a_value_that_no_write_could_store_is_refused(other):
    engine = new_engine()
    engine.add_edge("Ada", "Mill", modifiers={"sails": 4.25})
    body = engine.export_bytes()[:-4].replace(b"\x11" + struct.pack("<d", 4.25), other)
    with pytest.raises(DamagedStoreError, match="a value is out of range"):
        new_engine().import_bytes(body + zlib.crc32(body).to_bytes(4, "little"))


@pytest.mark.parametrize("runs", [10_000, pytest.param(1_000_000, marks=pytest.mark.torture)])
def test_mutated_stl_parses_or_names_its_line(runs):
    chance, parsed = random.Random(1), 0
    lines = STL.splitlines(keepends=True)
    for _ in range(runs):
        start = chance.randrange(len(lines))
        data = "".join(lines[start : start + chance.choice([1, 2, len(lines)])]).encode()
        text = mutated(data, chance).decode(errors="replace")
        last_line = len(re.findall("\r\n|[\r\n]", text)) + 1
        try:
            statements = parse_stl(text)
        except StlError as error:
            assert 1 <= error.line <= last_line, text
            assert len(str(error)) < 400 and not re.search("[\0-\x1f]", str(error)), text
        else:
            parsed += 1
            assert all(it.source and it.target for it in statements), text
    print(f"STL: {parsed:,} parsed, {runs - parsed:,} refused")
    assert 0 < parsed < runs
