"""Writes `docs/api.md` from the facade and the protos, or checks that it is current."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from stg_api import METHODS, StgError, v1, wire

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "api.md"
PARTS = {
    "Storing and erasing": "_writing.py",
    "Asking": "_recalling.py",
    "Feedback, time and settings": "_learning.py",
    "Looking things up": "_reading.py",
}
INTRODUCTION = """\
# API reference

`STGEngine` and `Client().agent(name)` share these methods. Their results are the messages of
[`protos/stg/v1`](../protos/stg/v1), whose comments describe each field; in Python they are in
`stg_api.v1`. The `**options` of a write are [those of any memory](memory.md#kinds), and those of
a question are the fields of `RecallRequest`. `make docs` writes this page.
"""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def methods(file: str) -> Iterator[str]:
    for node in ast.walk(ast.parse((ROOT / "protos" / "stg_api" / file).read_text())):
        if isinstance(node, ast.FunctionDef) and (doc := ast.get_docstring(node)):
            if node.name.startswith("_"):
                continue
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            arguments = ast.unparse(node.args).removeprefix("self").removeprefix(", ")
            yield f"| `{node.name}({cell(arguments)})` | {cell(doc)} |"


def calls() -> Iterator[str]:
    protos = "".join(path.read_text() for path in sorted(ROOT.glob("protos/stg/v1/*.proto")))
    for method in METHODS.values():
        comment = re.search(rf"((?:  //.*\n)*)  rpc {method.name}\(", protos)
        assert comment is not None
        right = v1.Right.Name(method.right).removeprefix("RIGHT_").lower().replace("_", "-")
        name = f"{method.service.removeprefix('stg.v1.')}.{method.name}"
        yield f"| `{name}` | {right} | {cell(comment[1].replace('//', ''))} |"


def errors(base: type[StgError] = StgError) -> Iterator[str]:
    for error in base.__subclasses__():
        if error.__module__.startswith("stg_api"):
            code = next(
                wire.STATUS_CODES[each] for each in error.__mro__ if each in wire.STATUS_CODES
            )
            yield f"| `{error.__name__}` | {code} | {cell(error.__doc__ or '')} |"
            yield from errors(error)


def page() -> str:
    tables = [(title, "Method | Does", methods(file)) for title, file in PARTS.items()]
    tables.append(("gRPC calls", "Call | Right | Does", calls()))
    tables.append(("Errors", "`stg_api` class | gRPC status | Meaning", errors()))
    sections = [
        "\n".join([f"## {title}\n", f"| {head} |", "|---" * (head.count("|") + 1) + "|", *rows, ""])
        for title, head, rows in tables
    ]
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("docs/api.md is out of date: run `make docs`")
