"""The manual's first skill, typed into a shell as it stands there."""

import os
import re
import sys
from pathlib import Path

from command_line import STG, run
from stg_client import Client

PAGE = Path(__file__).resolve().parents[2] / "docs" / "skills.md"


def test_the_walkthrough_works_as_written(tmp_path):
    you = tmp_path.resolve()
    (you / "my-tools").mkdir()
    (you / "my-tools" / "greet.py").write_text("import sys; print(f'Hello, {sys.argv[1]}!')")
    env = {key: value for key, value in os.environ.items() if not key.startswith("STG_")}
    env |= {"STG_HOME": str(you / "home"), "PATH": f"{Path(STG).parent}:{env['PATH']}"}
    typed = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL))
    with Client(home=you / "home") as client:
        try:
            printed = run("sh", "-ec", typed.replace("/home/you", str(you)), env=env).stdout
            assert "Hello, World!\n" in printed
            assert (
                f"{Path(sys.executable).parent}/python3 {you}/my-tools/greet.py World\n" in printed
            )
            assert re.search(r"Greet +yes +\[name\] +say hello", printed)
            assert re.search(
                r"Greet +dry run +World\n.*Greet +succeeded +[\d.]+ +World\n$", printed
            )

            run(STG, "config", "set", "skill.enabled", "false", env=env)
            assert "skill.enabled" in run(STG, "use", "Greet", "World", env=env, status=6).stderr
        finally:
            if client.is_serving():
                client.stop()
