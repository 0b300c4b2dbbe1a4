"""The installed `stg` program, for tests that need a process of its own."""

import subprocess
import sys
from pathlib import Path

STG = str(Path(sys.executable).with_name("stg"))
TIMEOUT_S = 120

NEWTON = """\
[Newton] -> [Calculus] ::mod(rule="historical", confidence=0.95)
[Leibniz] -> [Calculus] ::mod(rule="historical", confidence=0.95)
[Calculus] -> [Physics] ::mod(rule="enables", confidence=0.9)
[Physics] -> [Engineering] ::mod(rule="enables", confidence=0.85)
"""
FROM_NEWTON = ["Newton", "Calculus", "Physics", "Engineering", "Leibniz"]


def run(*command, status=0, timeout=TIMEOUT_S, **options):
    """Runs a program, which must exit with the status."""
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
