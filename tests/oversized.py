"""Input past each limit, and input made to cost far more than its size.

Each case gives an engine its input, and names what the refusal must say. `attempt` runs one in a
process of its own.
"""

import gzip
import resource
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

import apsw

from stg_api import METHODS, StgError, items, v1
from stg_engine import STGEngine

MIB = 1 << 20
MEMORY_CAP_BYTES = 2 << 30
CPU_CAP_S = 60


def attempt(name):
    """Returns the class and message of the refusal, and whether the memory is as it was."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_S, CPU_CAP_S))
    engine = STGEngine(clock=lambda: 1_780_000_000.0)
    engine.ingest_stl("[Ada] -> [Mill]")
    engine.remember("ab" * 500_000)
    engine.add_concept("Tome", "ab" * 500_000)
    engine.get_stats()  # Finds communities, as the first read does.
    before = engine.export_bytes()
    try:
        (CASES | LONG_CASES)[name][0](engine)
    except StgError as error:
        return type(error).__name__, str(error), engine.export_bytes() == before
    return "accepted", "", engine.export_bytes() == before


def numbered(count, prefix="n"):
    return [f"{prefix}{number}" for number in range(count)]


def call(kind, **fields):
    return lambda engine: list(
        engine.stream(kind(**fields), METHODS[kind].response)
        if METHODS[kind].streams
        else [engine.call(kind(**fields), METHODS[kind].response)]
    )


def raw(kind, make):
    """Sends bytes that Python's own protobuf could not hold decoded."""

    def send(engine):
        from stg_engine import Caller

        engine._agent.apply(METHODS[kind], make(), 1_780_000_000.0, Caller())

    return send


def write(**item):
    return call(v1.WriteRequest, items=[item])


def stl(make):
    return lambda engine: engine.ingest_stl(make())


def file(name, make, **options):
    def send(engine):
        data = make()
        engine.import_bytes(data.encode() if isinstance(data, str) else data, name=name, **options)

    return send


def pattern(text):
    return call(v1.ListMemoriesRequest, pattern=text)


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


def field(number, body):
    size, length = len(body), bytearray()
    while size >= 128:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + body


def endless_value():
    value = b""
    for _ in range(5_000):
        value = field(6, field(1, value))  # A list in a list.
    return field(1, field(11, field(1, field(1, b"k") + field(2, value))))


def database(sql):
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(sql)
        return db.serialize("main")


def backup(sql):
    with tempfile.TemporaryDirectory() as folder:
        STGEngine().save(path := Path(folder, "backup.stg"))
        with closing(apsw.Connection(str(path))) as db:
            db.execute(sql).fetchall()
        return path.read_bytes()


def export_of(block):
    body = b"\x89STGX\r\n\x1a\1\0\0\0" + len(block).to_bytes(8, "little") + block + bytes(8)
    return body + zlib.crc32(body).to_bytes(4, "little")


FACT = {"source": "Ada", "target": "Mill"}
ENTRIES = dict.fromkeys(numbered(1_001), 1)
ASKED = {"question": "Ada"}
COUNT_TO = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})"
ROWS = COUNT_TO.format(20_000)
EDGES = "CREATE TABLE edges (source, target);"
# Edits the schema alone, so that making the file computes nothing.
REDEFINE = "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = {!r} WHERE name = {!r};"
COSTLY = "length(printf('%.*c', 900000000, 'x'))"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))

CASES = {
    "a name": (write(fact=FACT | {"source": "n" * 257}), "256"),
    "a namespace": (write(fact=FACT | {"target_namespace": "n" * 257}), "256"),
    "an alias": (call(v1.AddAliasRequest, alias="n" * 257, concept="Ada"), "256"),
    "a speaker": (write(episode={"text": "Hi", "speaker": "n" * 257}), "256"),
    "a key": (write(fact=FACT, key="k" * 2_049), "2048"),
    "a thread": (write(episode={"text": "Hi", "thread": "t" * 2_049}), "2048"),
    "a source": (write(fact=FACT, sources=["s" * 2_049]), "2048"),
    "an origin": (write(fact=FACT, origin="o" * 2_049), "2048"),
    "a request id": (call(v1.TickRequest, request_id="r" * 129), "128"),
    "a memory": (write(episode={"text": "t" * MIB}, key="k"), "1048576"),
    "modifiers": (write(fact=FACT | {"modifiers": ENTRIES}), "1000"),
    "attributes": (write(concept={"name": "Ada", "attributes": ENTRIES}), "1000"),
    "metadata": (write(fact=FACT, metadata=ENTRIES), "1000"),
    "nested metadata": (write(fact=FACT, metadata=nested(2)), "flat"),
    "nested values": (write(fact=FACT | {"modifiers": nested(18)}), "16 levels"),
    "endlessly nested values": (raw(v1.WriteRequest, endless_value), "recursion limit"),
    "sources": (write(fact=FACT, sources=numbered(1_001)), "1000"),
    "aliases": (write(concept={"name": "Ada", "aliases": numbered(1_001)}), "1000"),
    "subjects": (write(episode={"text": "Hi", "about": numbered(1_001)}), "1000"),
    "superseded ids": (write(fact=FACT, supersedes=["f:1"] * 1_001), "1000"),
    "feedback": (call(v1.ReinforceRequest, **ASKED, useful=["f:1"] * 1_001), "1000"),
    "a merge": (call(v1.MergeRequest, stl="[Ada] -> [Mill] ::mod(a=1)\n" * 1_001), "1000"),
    "items": (raw(v1.WriteRequest, lambda: b"\x0a\0" * 32 * MIB), "2000000"),
    "statements": (stl(lambda: "[a]" + "->[a]" * 12 * MIB), "2000000"),
    "prose between statements": (stl(lambda: "[a]->[b]\n" + "x\n\n" * 20 * MIB), "2000000"),
    "modifiers in STL": (
        stl(lambda: f"[a]->[b] ::mod({'=1,'.join(numbered(10**6))}=1)"),
        "1000",
    ),
    "options copied to each statement": (
        write(stl="[a]->[b]\n" * 100_000, metadata={"note": "x" * 1_000_000}),
        "536870912",
    ),
    "one fact from many sources": (
        stl(lambda: "".join(f'[a]->[b] ::mod(source="{n}")\n' for n in range(200_000))),
        "limit",
    ),
    "one concept defined again and again": (
        lambda engine: engine.write([items.concept("Ada", it) for it in numbered(50_000)]),
        "limit",
    ),
    "a large concept touched again and again": (
        call(v1.WriteRequest, items=[{"concept": {"name": "Tome"}}] * 100_000),
        "limit",
    ),
    "a concept grown past its size": (
        lambda engine: engine.write(
            [items.concept("Ada", attributes={it: "x" * 600_000}) for it in "ab"]
        ),
        "1048576",
    ),
    "a request": (call(v1.SearchRequest, query="q" * (16 * MIB)), "16 MiB"),
    "a question": (call(v1.RecallRequest, question="q" * (64 * 1_024 + 1)), "65536"),
    "memories in a result": (call(v1.RecallRequest, **ASKED, limit=1_001), "1000"),
    "concepts in a result": (call(v1.RecallRequest, **ASKED, concept_limit=1_001), "1000"),
    "a batch": (call(v1.BatchRecallRequest, requests=[ASKED] * 1_001), "1000"),
    "a batch of empty questions": (
        raw(v1.BatchRecallRequest, lambda: b"\x0a\0" * 8 * MIB),
        "limit",
    ),
    "a question of empty cues": (
        raw(v1.PropagateRequest, lambda: field(1, b"\x6a\0" * (8 * MIB - 8))),
        "limit",
    ),
    "a batch's results": (
        call(v1.BatchRecallRequest, requests=[ASKED | {"limit": 1_000}] * 100),
        "100000",
    ),
    "a page": (call(v1.ListMemoriesRequest, page_size=10_001), "10000"),
    "a long context": (call(v1.GetContextRequest, max_chars=1_000_001), "1000000"),
    "a short context": (call(v1.GetContextRequest, max_chars=63), "64"),
    "a list of the filter": (call(v1.ForgetRequest, filter={"ids": ["f:1"] * 100_001}), "100000"),
    "concepts of the filter": (
        call(v1.ForgetRequest, filter={"concepts": ["Ada"] * 1_001}),
        "1000",
    ),
    "a long pattern": (pattern("a" * 1_025), "1024"),
    "a pattern that is large compiled": (pattern("((a{1000}){1000}){1000}"), "size limit"),
    "a deep pattern": (pattern("(" * 500 + ")" * 500), "nested"),
    "a pattern with a back-reference": (pattern(r"(a*)*\1"), "backreferences"),
    "a pattern that is costly to match": (pattern("(?-u:[ab]{0,99}a){40}c"), "limit of work"),
    "a path": (call(v1.FindPathsRequest, **FACT, max_depth=17), "16"),
    "a time": (write(fact=FACT, time={"seconds": 253_402_300_800}), "9999"),
    "a text file": (file("a.txt", lambda: bytes(256 * MIB + 1)), "256 MiB"),
    "lines": (file("a.txt", lambda: b"a\n" * 10_000_001), "10,000,000"),
    "a compressed file": (file("a.csv", lambda: gzip.compress(bytes(MIB))), "not utf-8"),
    "a compression for an encoding": (
        file("a.txt", lambda: zlib.compress(bytes(MIB)), encoding="zlib"),
        "no text encoding",
    ),
    "no encoding": (file("a.txt", lambda: "a", encoding="\0"), "no text encoding"),
    "half a character": (file("a.txt", lambda: "+2AA-", encoding="utf-7"), "not utf-7"),
    "a slow encoding": (
        file("a.txt", lambda: b"a" * 8 * MIB, encoding="punycode"),
        "no text encoding",
    ),
    "entities": (
        file("a.graphml", lambda: f'<!DOCTYPE g [<!ENTITY e0 "ha">{ENTITIES}]><g>&e12;</g>'),
        "cannot be imported",
    ),
    "nested JSON": (file("a.json", lambda: '{"a":' * MIB + '"current_tick":'), "recursion"),
    "nested JSON lines": (
        file("a.jsonl", lambda: '{"type":"entity","a":' + "[" * MIB),
        "recursion",
    ),
    "a name repeated in each observation": (
        file(
            "a.jsonl",
            lambda: (
                f'{{"type":"entity","name":"{"n" * MIB}","observations":["a"' + ',"a"' * MIB + "]}"
            ),
        ),
        "512 MiB",
    ),
    "columns": (file("a.csv", lambda: f"text,{','.join(numbered(200_000))}\nHi"), "16,384"),
    "a line of a table": (file("a.csv", lambda: "text\n" + "," * 64 * MIB), "4,194,304"),
    "Markdown": (file("a.md", lambda: "a\n\n" * 500_001), "1,000,000"),
    "nested lists": (file("a.md", lambda: "- " * 100_000 + "a"), "50 levels"),
    "nested quotations": (file("a.md", lambda: ">" * 100_000 + "a"), "50 levels"),
    "front matter that never ends": (file("a.md", lambda: "---\n" + "a:" * MIB), "1048576"),
    "a block of empty records": (file("a.stgx", lambda: export_of(b"\x0a\0" * 32 * MIB)), "limit"),
    "an endless view": (
        file(
            "a.stg",
            lambda: database(f"{EDGES} CREATE VIEW nodes AS {COUNT_TO.format(-1)} SELECT i FROM n"),
        ),
        "not a memory",
    ),
    "a computed column": (
        file(
            "a.stg",
            lambda: database(
                f"{EDGES} CREATE TABLE nodes (i); {ROWS} INSERT INTO nodes SELECT i FROM n;"
                + REDEFINE.format(f"CREATE TABLE nodes (i, name AS ({COSTLY} + i))", "nodes")
            ),
        ),
        "computed",
    ),
    "a costly constraint": (
        file(
            "a.stg",
            lambda: database(
                f"{EDGES} CREATE TABLE nodes (i); {ROWS} INSERT INTO nodes SELECT i FROM n;"
                + REDEFINE.format(
                    "CREATE TABLE nodes (i CHECK (length(printf('%.*c', 9e8 + i, 'x'))))", "nodes"
                )
            ),
        ),
        "missing",
    ),
    "a default repeated in each row": (
        file(
            "a.stg",
            lambda: database(
                f"CREATE TABLE nodes (name); {EDGES}"
                f"{ROWS} INSERT INTO edges SELECT 'a', 'b' FROM n;"
                f"ALTER TABLE edges ADD COLUMN rule DEFAULT '{'x' * 900_000}'"
            ),
        ),
        "times its size",
    ),
    "a backup with an endless view": (
        file(
            "a.stg",
            lambda: backup(
                f"DROP TABLE records; CREATE VIEW records AS {COUNT_TO.format(-1)} "
                "SELECT i AS key, x'' AS value FROM n"
            ),
        ),
        "damaged|not a memory",
    ),
    "a backup with a costly index": (
        file(
            "a.stg",
            lambda: backup(
                f"CREATE TABLE t (i); CREATE INDEX x ON t (i);"
                f"{ROWS} INSERT INTO t SELECT i FROM n;"
                + REDEFINE.format(
                    "CREATE INDEX x ON t (i + 0 * length(printf('%.*c', 9e8 + i, 'x')))", "x"
                )
            ),
        ),
        "damaged|not a memory",
    ),
}


def analyze(engine):
    engine = STGEngine()
    engine.ingest_stl("".join(f"[a{n // 1000}]->[b{n % 1000}]\n" for n in range(1_000_001)))
    engine.analyze()


LONG_CASES = {
    "items of a file": (file("a.txt", lambda: "a\n" * 9_000_000), "2,000,000"),
    "rows": (file("a.csv", lambda: "text\n" + "a\n" * 9_000_000), "2,000,000"),
    "cells of Markdown": (
        file("a.md", lambda: "|a" * 1_000 + "\n" + "|-" * 1_000 + ("\n" + "|a" * 1_000) * 15_000),
        "500,000",
    ),
    "facts to analyze": (analyze, "1000000"),
}
