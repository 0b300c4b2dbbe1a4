"""A folder of backups: a folder for each agent, and in it a file for each moment."""

import re
from datetime import UTC, datetime
from pathlib import Path

from stg_api import NotFoundError, wire
from stg_api._files import replace_file, sync
from stg_client._agent import RemoteMemory

_NAME_FILE = "agent.txt"  # A long name cannot be read back from its folder's.
_TIME_FORMAT = "%Y%m%dT%H%M%S.%fZ"
_BACKUP = re.compile(r"\d{8}T\d{6}\.\d{6}Z\.stg")


class BackupFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, agent: RemoteMemory) -> Path:
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        folder = self.path / wire.agent_stem(agent.name)
        folder.mkdir(0o700, exist_ok=True)
        file = folder / f"{datetime.now(UTC):{_TIME_FORMAT}}.stg"
        if not (folder / _NAME_FILE).exists():
            replace_file(folder / _NAME_FILE, [agent.name.encode()])
            sync(self.path)
        agent.save(file)
        return file

    def rotate(self, latest: Path, keep: int) -> list[Path]:
        """Removes the oldest beside a new backup, which stays even if the clock was set back."""
        others = [each for each in _backups(latest.parent) if each != latest]
        removed = others[: max(0, len(others) - (keep - 1))]
        for each in removed:
            each.unlink()
        return removed

    def newest(self, agent: str) -> Path:
        if not (found := _backups(self.path / wire.agent_stem(agent))):
            raise NotFoundError(f"{self.path} has no backup of the agent {agent!r}")
        return found[-1]

    def agents(self) -> list[str]:
        labels = (each for each in self.path.glob(f"*/{_NAME_FILE}") if _backups(each.parent))
        if not (names := sorted(each.read_bytes().decode(errors="replace") for each in labels)):
            raise NotFoundError(f"{self.path} has no backups")
        return names


def _backups(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("*.stg") if _BACKUP.fullmatch(each.name))
