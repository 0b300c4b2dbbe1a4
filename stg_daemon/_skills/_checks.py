"""Decides whether a skill may run, and as what command."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stg_api import v1
from stg_daemon._settings import SkillSettings

BUILTIN_INTERPRETERS = ("python3", "python", "bash", "sh", "node")

# All that a script gets of the daemon's environment, which may hold tokens and passwords.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")


class Refusal(Exception):
    """The skill is not started, for this reason."""

    def __init__(self, reason: str, outcome: v1.SkillOutcome = v1.SKILL_OUTCOME_REFUSED) -> None:
        super().__init__(reason)
        self.outcome = outcome


@dataclass(frozen=True, slots=True)
class Command:
    interpreter: Path
    script: Path
    arguments: Sequence[bytes]
    directory: Path | None
    environment: dict[str, str]
    timeout_s: float


def check_enabled(settings: SkillSettings) -> None:
    if not settings.enabled:
        raise Refusal("skills are off; `stg config set skill.enabled true` turns them on")
    if not settings.roots:
        raise Refusal("no folder may hold skills; `stg config set skill.roots FOLDER` names one")


def command_for(
    skill: v1.Skill, request: v1.SkillServiceRunRequest, settings: SkillSettings, *, local: bool
) -> Command:
    """Returns what to run, or raises `Refusal`. It looks at files, and so blocks."""
    if skill.rival_fact_id:
        raise Refusal(
            f"the facts {skill.fact_id} and {skill.rival_fact_id} rank alike; forget one, or use "
            "`stg skill configure NAME --fact ID --no-executable`",
            v1.SKILL_OUTCOME_AMBIGUOUS,
        )
    if not skill.executable:
        raise Refusal("it is not executable; `stg skill configure NAME --executable` makes it so")
    if not skill.path:
        raise Refusal("it has no path; `stg skill configure NAME --path FILE` gives it one")
    if any(b"\0" in argument for argument in request.args):
        raise Refusal("an argument holds a NUL byte, which no program can be given")
    if request.HasField("timeout_s") and not request.timeout_s > 0:
        raise Refusal("timeout_s must be above 0")
    timeout_s = request.timeout_s or skill.timeout_s or settings.default_timeout_s
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if local:
        given = request.variables
        environment |= {name: given[name] for name in settings.pass_env if name in given}
    if any("\0" in value for value in environment.values()):
        raise Refusal("a variable holds a NUL byte, which no program can be given")
    try:
        return Command(
            script=_script(skill.path, settings),
            interpreter=_interpreter(skill.interpreter, settings),
            arguments=list(request.args),
            directory=_directory(request.directory) if local and request.directory else None,
            environment=environment,
            timeout_s=min(timeout_s, settings.max_timeout_s),
        )
    except OSError as error:
        raise Refusal(f"{error.filename}: {error.strerror}") from None
    except (ValueError, RuntimeError) as error:  # A NUL byte, or the home of an unknown user.
        raise Refusal(f"a path cannot be used: {error}") from None


def _real(path: str) -> Path | None:
    try:
        # Only a strict walk is sure to leave no link unresolved, as after a loop of them.
        return Path(path).expanduser().resolve(strict=True)
    except (OSError, RuntimeError):
        return None


def _under_roots(path: str, settings: SkillSettings) -> Path | None:
    real, roots = _real(path), filter(None, map(_real, settings.roots))
    return real if real and any(real.is_relative_to(root) for root in roots) else None


def _script(path: str, settings: SkillSettings) -> Path:
    if not path.startswith(("/", "~")):
        raise Refusal(f"its path {path} is not absolute")
    script = _under_roots(path, settings)
    if not (script and script.is_file()):
        # One message, so that a caller learns nothing of what exists outside the roots.
        raise Refusal(f"{path} is missing, or is no file under skill.roots once links are resolved")
    return script


def _interpreter(name: str, settings: SkillSettings) -> Path:
    if not name:
        raise Refusal("it has no interpreter; `stg skill configure NAME --interpreter X` sets one")
    # A listed path keeps its links, because a virtual environment's Python is known by one.
    listed = {key: Path(path).expanduser() for key, path in settings.interpreters.items()}
    if name.startswith(("/", "~")):
        given = Path(name).expanduser()
        program = given if given in listed.values() else _under_roots(name, settings)
        if program is None:
            raise Refusal(
                f"the interpreter {name} is neither in skill.interpreters nor under skill.roots"
            )
    elif name in listed:
        program = listed[name]
    elif name in BUILTIN_INTERPRETERS:
        folders = filter(os.path.isabs, os.get_exec_path())
        if not (found := shutil.which(name, path=os.pathsep.join(folders))):
            raise Refusal(f"the interpreter {name} is not on the daemon's PATH")
        program = Path(found)
    else:
        raise Refusal(
            f"the interpreter {name} is neither in skill.interpreters nor one of "
            + ", ".join(BUILTIN_INTERPRETERS)
        )
    if not (program.is_file() and os.access(program, os.X_OK)):
        raise Refusal(f"the interpreter {program} is not an executable file")
    return program


def _directory(given: bytes) -> Path:
    directory = Path(os.fsdecode(given))
    if not (directory.is_absolute() and os.access(directory, os.X_OK) and directory.is_dir()):
        raise Refusal(
            "the daemon cannot enter the caller's directory; call from one that it can, such as /"
        )
    return directory
