"""The STL parser, against labelled cases and against the language's reference parser."""

import json
import string

import pytest
import stl_parser
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from stg_engine import StlError, parse_stl


def typed(modifiers):
    """Numbers compare by value, but `True` must not pass for 1."""
    return {key: (isinstance(value, bool), value) for key, value in modifiers.items()}


def edges(text):
    return [(s.source, s.target, typed(s.modifiers)) for s in parse_stl(text)]


def test_labelled_cases_give_their_edges_or_their_error_line(shared):
    lines = (shared / "data" / "stl-cases.jsonl").read_bytes().splitlines()
    assert lines
    found, expected = {}, {}
    for case in map(json.loads, lines):
        name = case["name"]
        if "error" in case:
            expected[name] = case["error"]["line"]
        else:
            expected[name] = [
                (edge["source"], edge["target"], typed(edge["modifiers"]))
                for edge in case["expect"]
            ]
        try:
            found[name] = edges(case["text"])
        except StlError as error:
            found[name] = error.line
    assert found == expected


def test_statements_and_errors_carry_their_line():
    text = "Notes:\n[Rain] -> [Mud]\n  -> [Boots]\n"
    assert [statement.line for statement in parse_stl(text)] == [2, 3]
    with pytest.raises(StlError, match="from 0 to 1") as raised:
        parse_stl(text + "  ::mod(confidence=7)")
    assert raised.value.line == 4


LETTERS = string.ascii_letters + string.digits + "_éßЖλ水木"
RESERVED = {"NULL", "UNDEFINED", "ANY", "NONE", "TRUE", "FALSE", "SYSTEM", "GLOBAL", "LOCAL"}

words = st.text(LETTERS, min_size=1, max_size=8).filter(lambda word: word.upper() not in RESERVED)
names = st.lists(words, min_size=1, max_size=3).map("-".join)
namespaces = st.lists(words, min_size=1, max_size=3).map(".".join)
anchors = st.builds("[{}]".format, names) | st.builds("[{}:{}]".format, namespaces, names)

# No backslash: the reference decodes no escapes, and we differ from it on purpose.
strings = st.text(LETTERS + " \t#/,=:()[]->'“”%`", max_size=20).map('"{}"'.format)
numbers = st.from_regex(r"-?[0-9]{1,9}(\.[0-9]{1,6})?%?", fullmatch=True)
shares = st.from_regex(r"0|1|1\.0|0\.[0-9]{1,6}|[0-9]{1,2}%", fullmatch=True)
pairs = st.one_of(
    st.tuples(st.sampled_from(["confidence", "certainty", "strength", "intensity"]), shares),
    st.tuples(st.sampled_from(["rule", "time", "source", "author", "version", "mood"]), strings),
    st.tuples(names.map("x_{}".format), strings | numbers | st.sampled_from(["true", "false"])),
)
gaps = st.sampled_from(["", " ", "\t ", "\n", "\r\n  "])


@st.composite
def strict_paths(draw):
    tokens = [draw(anchors)]
    for _ in range(draw(st.integers(1, 3))):
        tokens += [draw(st.sampled_from(["->", "→"])), draw(anchors)]
        if block := draw(st.lists(pairs, max_size=4, unique_by=lambda pair: pair[0])):
            comma = "," + draw(gaps)
            tokens += ["::mod(", comma.join(map("=".join, block)), ")"]
    text = "".join(token + draw(gaps) for token in tokens)
    return text + draw(st.sampled_from([" ", "\n", "\n# [Not] -> [This]\n"]))


def reference_edges(text):
    result = stl_parser.parse(text)
    assert result.is_valid, result.errors

    def spell(anchor):
        return f"{anchor.namespace}:{anchor.name}" if anchor.namespace else anchor.name

    def flatten(modifiers):
        fields = modifiers.model_dump(exclude_none=True) if modifiers else {}
        custom = fields.pop("custom", {})
        return typed(fields | custom)

    return [(spell(s.source), spell(s.target), flatten(s.modifiers)) for s in result.statements]


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(strict_paths(), min_size=1, max_size=3).map("".join))
def test_strict_stl_reads_as_the_reference_parser_reads_it(text):
    assert edges(text) == reference_edges(text)
