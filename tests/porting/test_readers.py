"""LoomDB, the MCP memory server, STL, CSV and notes."""

import pytest

from stg_api import InvalidArgumentError, StlError, plain, v1
from stg_engine import STGEngine

TEXT_FILES = [
    "people.csv",
    "sentences.csv",
    "notes.md",
    "notes.txt",
    "facts.stl",
    "memory.jsonl",
    "loomdb-old.json",
]


@pytest.fixture
def read(clock):
    def memories(text, name, **options):
        engine = STGEngine(clock=clock)
        engine.import_bytes(text.encode(options.get("encoding", "utf-8")), name=name, **options)
        return engine.dump()

    return memories


def links(engine, name):
    return sorted(it.weight for it in engine.nodes(name)[0].links)


def test_a_loomdb_backup_keeps_its_activation_stability_and_links(engine, shared):
    report = engine.import_file(shared / "data" / "loomdb-backup.json")

    assert report.added == v1.ImportCounts(concepts=3, definitions=3, episodes=1, states=1, links=5)
    lives = {it.text[:9]: (round(it.activation, 5), round(it.stability, 4)) for it in engine.dump()}
    assert lives == {
        "Sourdough": (pytest.approx(0.795245, abs=1e-5), 2.225),
        "Baked two": (0.67239, 1.49),
        "Dutch ove": (0.61097, 1.1225),
        "valence 0": (0.59049, 1),
        "Instant y": (0.52906, 1),
    }
    assert links(engine, "Sourdough") == [-0.6, 0.4, 0.8]
    assert engine.import_file(shared / "data" / "loomdb-backup.json").added == v1.ImportCounts()


def test_an_old_loomdb_backup_is_brought_into_range(engine, samples):
    report = engine.import_file(samples / "loomdb-old.json")

    assert [it.activation for it in engine.dump()] == pytest.approx([0.8 * 0.5**2, 1, 0])
    assert links(engine, "Kiln") == [-0.5, 1]
    assert engine.get_settings().decay_rate == 0.5
    assert report.left_out == {"edges with no weight or a missing node": 1}
    assert report.notes[0].endswith("brought into range: 2.")


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json", ""])
def test_the_mcp_servers_file_gives_concepts_episodes_and_facts(read, samples, name):
    assert [it.text for it in read((samples / "memory.jsonl").read_text(), name)] == [
        "Zoë_Hart (type: person)",
        "Zoë_Hart: Speaks Swedish",
        "Zoë_Hart: Orders the clay",
        "Studio: North (type: place)",
        "Zoë_Hart works_at Studio: North",
    ]


def test_a_table_of_facts(engine, samples):
    engine.import_file(samples / "people.csv")
    first, _, last = engine.dump()
    assert (first.text, first.time.ToJsonString()) == (
        "Zoë Hart works at Brill, Stone & Co",
        "2024-03-15T00:00:00Z",
    )
    assert plain(first.modifiers) == {
        "relation": "works at",
        "confidence": 0.9,
        "note": "since the merger",
    }
    assert (last.text, last.confidence) == ("Omar knows Zoë Hart", 0.5)


def test_a_table_of_sentences(engine, samples):
    engine.import_file(samples / "sentences.csv")
    assert [(it.text, it.speaker, it.thread, plain(it.metadata)) for it in engine.dump()] == [
        ("The kiln is hot, so wait.", "Zoë", "studio", {"topic": "safety"}),
        ("Yes", "Omar", "studio", {}),
        ("Glaze costs 12 euros.", "", "", {"topic": "money"}),
    ]


def test_one_column_of_sentences_needs_no_quotes(read):
    assert [it.text for it in read("Sentence\nWait, it is hot; really.\n", "a.csv")] == [
        "Wait, it is hot; really."
    ]


def test_markdown_gives_a_note_for_each_block_about_its_heading(read, samples):
    notes = read("---\ntags: clay\n---\n" + (samples / "notes.md").read_text(), "notes.md")
    assert [(it.text, [each.name for each in it.about]) for it in notes] == [
        ("tags: clay", []),
        ("The kiln takes nine hours to cool down.", ["Pottery studio"]),
        ("Zoë orders the clay.", ["Pottery studio"]),
        ("Omar mixes the glazes.", ["Pottery studio"]),
        ("Item: Mug; Price: 14", ["Prices"]),
        ("kiln --cone 6", ["Prices"]),
    ]
    assert {tuple(it.sources) for it in notes} == {("notes.md",)}


def test_text_gives_a_note_for_each_line_that_is_not_wrapped(read, samples):
    assert [it.text for it in read((samples / "notes.txt").read_text(), "notes.txt")] == [
        "Zoë orders the clay.",
        "The kiln takes nine hours to cool down, and nobody may open it before "
        "Omar has checked the cones.",
        "Glaze costs 12 euros.",
    ]


@pytest.mark.parametrize("name", ["facts.stl", "facts.txt", ""])
def test_stl_is_known_by_its_content(read, samples, name):
    memories = read((samples / "facts.stl").read_text(), name)
    assert [it.text for it in memories] == ["Person:Zoë orders Clay", "Clay (cone: 6)"]


@pytest.mark.parametrize("name", TEXT_FILES)
def test_a_dry_run_reports_what_an_import_then_adds_once(engine, samples, clock, name):
    engine.remember("Something else.")
    before = engine.dump()
    dry = engine.import_file(samples / name, dry_run=True)
    assert (dry.dry_run, engine.dump()) == (True, before)

    first = engine.import_file(samples / name)
    assert first.added == dry.added != v1.ImportCounts()
    clock.jump(days=1)
    second = engine.import_file(samples / name)
    assert (second.added, second.revision) == (v1.ImportCounts(), first.revision)


@pytest.mark.parametrize("name", TEXT_FILES)
def test_a_file_from_windows_reads_like_the_clean_one(read, samples, name):
    text = (samples / name).read_text()
    assert read("\ufeff" + text.replace("\n", "\r\n") + "\r\n", name) == read(text, name)
    assert read(text, name, encoding="utf-16") == read(text, name)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";").replace("Brill;", "Brill,").replace("0.", "0,"),
        lambda text: text.replace(",", "\t").replace("Brill\t", "Brill,"),
        lambda text: "Who is who,,,,,\nExported on Monday\n\n" + text,
        lambda text: text.replace("\n", ",\n,,,,,,\n\n"),
        lambda text: text.replace("source,relation,target", " Subject , PREDICATE,Object"),
        lambda text: text.replace("0.9,", "90%,").replace("0.75", "75 %"),
        lambda text: text.replace("2024-03-15", "15/03/2024").replace("2023-11-02", "2/11/2023"),
        lambda text: text.replace("2024-03-15", "3/15/2024").replace("2023-11-02", "11/2/2023"),
        lambda text: text.replace("2024-03-15", "15 Mar 2024").replace("2023-11-02", "2 Nov 2023"),
        lambda text: text + text,
        lambda text: f"```csv\n{text}```\n",
        lambda text: text.replace("ë", "e\u0308").replace(" ", "\xa0"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(read, samples, change):
    text = (samples / "people.csv").read_text()
    assert read(change(text), "people.csv") == read(text, "people.csv")


def test_a_date_format_settles_a_doubtful_date(read):
    (note,) = read("text,date\nHello,01/02/2024\n", "a.csv", date_format="%d/%m/%Y")
    assert note.time.ToJsonString() == "2024-02-01T00:00:00Z"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"text,date\nHello,01/02/2024\n", "line 2: in '01/02/2024' the day or the month"),
        ("a.csv", b"text,date\nHello,soon\n", "line 2: 'soon' is not a date"),
        ("a.csv", b"Ada,knows,Omar\n", "no row names its columns"),
        ("a.csv", b"source,target\nA,B\nA,B,C\n", "line 3: column 3 has no heading"),
        ("a.csv", b"source,target\nA,B\nTotal,\n", "line 3: the target is empty"),
        ("a.csv", b'source,target\nA,B\nA,"B\nC,D\n', "line 3: check its quotes"),
        ("a.csv", b"source,target,confidence\nA,B,1\n\nA,C,90\n", "line 4: confidence is 90"),
        ("a.csv", b"text,Text\nA,B\n", "two columns are called 'text'"),
        ("a.txt", "Fine.\nZoë".encode("windows-1252"), "line 2 is not utf-8 text"),
        ("a.txt", "Fine.".encode("utf-16-le"), "zero bytes"),
        ("a.txt", b"", "the file is empty"),
        ("a.doc", b"Hello", "give its format"),
        ("a.graphml", b"<graphml/>", "cannot be imported"),
        ("a.stl", b"[A] -> [B]\n[A] -> \n", "line 2"),
        ("a.jsonl", b'{"type":"entity","name":"A"}\n{"type":"ent', "line 2 is not one entity"),
        ("a.json", b'{"nodes": {}, "current_tick": 0, "decay', "not a whole LoomDB backup"),
    ],
)
def test_a_bad_file_names_the_cause_and_stores_nothing(engine, name, data, cause):
    with pytest.raises((InvalidArgumentError, StlError), match=f"^{name}: .*{cause}"):
        engine.import_bytes(data, name=name)
    assert len(engine) == 0
