"""`stg use` and `stg skill`, as programs."""

import json
import os

import pytest

SHOW_ARGUMENTS = r"""printf '%s\0' "$@" """


@pytest.mark.parametrize(
    ("typed", "received"),
    [
        ("Show -rh --path x --help --dry -5 --json=1", "-rh --path x --help --dry -5 --json=1"),
        ("--timeout 9 Show a --timeout=9 b --stdin -- c", "a b c"),
        ("Show a -- --dry-run --agent x -- --json", "a --dry-run --agent x -- --json"),
    ],
)
def test_use_takes_its_own_flags_and_passes_all_else(shop, typed, received):
    shop.add("Show", SHOW_ARGUMENTS)
    assert shop.stg("use", *typed.split()).stdout.decode().split("\0")[:-1] == received.split()


def test_bytes_reach_the_script_and_come_back_unchanged(shop, tmp_path):
    shop.add("Copy", 'printf %s "$1"; cat; ls >&2')
    (tmp_path / "here").write_bytes(b"file")
    done = shop.stg("skill", "use", "Copy", b"\xff\x1b[1m", input=b"\0\xfe\r\n", cwd=tmp_path)
    assert (done.stdout, done.stderr) == (b"\xff\x1b[1m\0\xfe\r\n", b"here\n")
    assert shop.stg("use", "Copy", "--args-stl-file", tmp_path / "here").stdout == b"file"
    assert shop.stg("use", "Copy", "--args-stl", "[A] -> [B]").stdout == b"[A] -> [B]"
    assert b"\x1b" not in shop.stg("skill", "history").stdout


def test_use_does_not_wait_for_input_that_the_script_never_reads(shop):
    shop.add("Quick", "echo done")
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w"):
        assert shop.stg("use", "Quick", stdin=reading).stdout == b"done\n"


@pytest.mark.parametrize(
    ("typed", "status", "said"),
    [
        ("use", 1, "NAME"),
        ("use Slow --timeout", 1, "requires an argument"),
        ("use Nothing", 3, "no skill"),
        ("use Fail", 4, "status 42"),
        ("use Twin", 5, "rank alike"),
        ("use Off", 6, "not executable"),
        ("use Slow --timeout 0.2", 7, "timeout"),
        ("skill configure Off", 1, "something to change"),
        ("skill show Nothing", 3, "no skill"),
        ("skill configure Twin --executable", 5, "--fact"),
    ],
)
def test_the_statuses_are_those_of_stg_engine(shop, typed, status, said):
    shop.add("Fail", "exit 42")
    shop.add("Off", "", executable=False)
    shop.add("Slow", "sleep 60")
    for _ in range(2):
        shop.add("Twin", "", created_at="2026-03-09")
    done = shop.stg(*typed.split(), status=status)
    assert (done.stdout, said in done.stderr.decode()) == (b"", True)


def test_json_holds_the_output_and_both_statuses(shop):
    shop.add("Fail", "echo out; echo err >&2; exit 42")
    answer = json.loads(shop.stg("use", "Fail", "x", "--json", status=4).stdout)
    expected = {"args": ["x"], "stdout": "out\n", "stderr": "err\n", "outcome": "failed"}
    assert answer.items() >= (expected | {"exit_code": 4, "script_exit_code": 42}).items()
    [row] = json.loads(shop.stg("skill", "history", "--json").stdout)["runs"]
    assert row["id"] == answer["invocation_id"]
