"""Without its extra, each way in says what to install."""

import os
import sys

import pytest

from command_line import run


@pytest.mark.parametrize(
    ("extra", "library", "program"),
    [
        ("server", "fastapi", "from stg_client.http import main; main()"),
        ("mcp", "mcp", "sys.argv[1:] = ['mcp']; from stg_client.cli import main; main()"),
        ("ui", "uvicorn", "sys.argv[1:] = ['ui']; from stg_client.cli import main; main()"),
        ("langgraph", "langgraph", "import stg_client.langgraph"),
    ],
)
def test_a_missing_extra_is_named(tmp_path, extra, library, program):
    hidden = f"import sys; sys.modules[{library!r}] = None; {program}"
    env = {**os.environ, "STG_HOME": str(tmp_path)}
    done = run(sys.executable, "-c", hidden, status=1, env=env)
    assert done.stderr.endswith(f"pip install 'stg-daemon[{extra}]'\n")
    assert extra == "langgraph" or "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == []
