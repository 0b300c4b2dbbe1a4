"""The examples of the README and the manual run as written, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.fixture
def run(tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("STG_")}
    environment["STG_HOME"] = str(tmp_path / "home")
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command, check=True):
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    yield run
    run("stg", "stop", check=False)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_commands_print_what_the_page_says(run, page):
    script = "".join(blocks(page, "sh"))
    expected = re.findall(r"^# => (.*)", script, re.M)
    assert expected
    marked = re.sub(r"^(stg .*\n)# => .*", r"echo '<<<'\n\1echo '>>>'", script, flags=re.M)
    outputs = re.findall(r"<<<\n(.*?)>>>", run("bash", "-ec", marked), re.S)
    for output, text in zip(outputs, expected, strict=True):
        assert text in output
    run(sys.executable, "-c", "".join(blocks(page, "python")))


@pytest.mark.parametrize("page", ["memory", "learning", "library"])
def test_python_examples_hold(run, page):
    program = "".join(blocks(f"docs/{page}.md", "python"))
    assert "assert" in program
    run(sys.executable, "-c", program)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert heading in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ]
