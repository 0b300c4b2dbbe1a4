"""The examples and the demo run as they are."""

import os
import re
import sys
from pathlib import Path

from command_line import FROM_NEWTON, STG, run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def test_spreading_activation_reaches_newtons_concepts_and_learns(tmp_path):
    output = run(sys.executable, EXAMPLES / "spreading_activation.py", cwd=tmp_path).stdout
    first, salience, confidence, reloaded = output.splitlines()
    assert first == reloaded == str(FROM_NEWTON)
    before, after = map(float, re.findall(r"[\d.]+", salience))
    assert after > before
    assert confidence == "Confidence: 0.95 -> 0.95"


def test_decay_leaves_the_fifth_power_after_five_ticks():
    output = run(sys.executable, EXAMPLES / "decay.py").stdout
    faded, boosted = map(float, re.findall(r"[\d.]+", output))
    assert faded == 0.59049 < boosted


def test_the_demo_answers_and_leaves_nothing_behind(tmp_path):
    path = f"{Path(STG).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "TMPDIR": str(tmp_path)}
    output = run(EXAMPLES / "demo" / "run.sh", env=environment).stdout
    assert "Wave 1" in output
    now, then = re.findall(r"hosted\?.*\n.*\n(.*)", output)
    assert "Dublin" in now and "Frankfurt" in then
    assert output.endswith("Stopped the daemon.\n")
    assert not list(tmp_path.iterdir())
