"""The Rust core. Requests and responses cross as encoded messages, with the GIL released."""

from typing import final

__all__ = ["ChangeSet", "Core", "GravityJob", "Statement", "name_key", "parse_stl", "request_id"]

@final
class Statement:
    @property
    def source(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def modifiers(self) -> dict[str, str | int | float | bool]: ...
    @property
    def line(self) -> int: ...

def name_key(name: str) -> str: ...
def request_id(request: bytes) -> str: ...
def parse_stl(text: str) -> list[Statement]: ...

@final
class ChangeSet:
    """Records to put and delete, and log entries to append, in one transaction."""

    def part(self, number: int) -> tuple[bytes, str] | None:
        """Some of the values to put, end to end, and their index; `None` after the last part.

        The index is a JSON object: for each key, its value's offset times 2**32 plus its length.
        """
    @property
    def deleted(self) -> str:
        """A JSON array of keys."""
    @property
    def log(self) -> list[tuple[int, float, bytes]]:
        """The revision, time and entry of each change."""
    @property
    def erased(self) -> bool:
        """Whether what it deletes or overwrites must leave no byte behind."""
    @property
    def size(self) -> int:
        """The length of all the values to put."""
    @property
    def last_key(self) -> int | None:
        """The highest key to put."""

@final
class GravityJob:
    """A snapshot of the concept graph."""

    def run(self) -> None:
        """Finds its communities. Safe in any thread while the core is in use."""

@final
class Core:
    def __new__(cls, incarnation: str) -> Core: ...
    def load(self, records: bytes) -> None:
        """Takes stored values, joined in the order of their keys, and checks their checksums."""
    def finish_load(self) -> None: ...
    def call(self, method: str, request: bytes, now: float, admin: bool, learn: bool) -> bytes: ...
    def propagate(self, request: bytes, now: float, learn: bool) -> list[bytes]: ...
    def succeed(self, replaced: Core | None, incarnation: str, now: float) -> None:
        """Goes on above the revision and ids of a memory, or of an unreadable one for `None`."""
    def skip_ids(self, last: int) -> None:
        """Makes a new memory number its ids above those of a deleted one."""
    @property
    def last_id(self) -> int:
        """The highest number that any of its ids has had."""
    def take_changes(self) -> ChangeSet: ...
    def dump(self, after_key: int, limit: int) -> ChangeSet:
        """Returns the next records of the whole memory, from key -1 on."""
    def export(self, now: float) -> bytes:
        """Returns the whole memory as a file."""
    @staticmethod
    def from_export(file: bytes) -> Core: ...
    def links(self) -> list[tuple[str, str, float]]:
        """Returns the ids of each link's ends, and its weight."""
    def import_(self, file: bytes, now: float, dry_run: bool, converted: bool) -> bytes:
        """Takes in what `export` made, and returns an encoded `ImportReport`."""
    def set_activation(self, id: str, activation: float, stability: float) -> None: ...
    def describe(
        self, entry: bytes, filter: bytes, offset: int, now: float
    ) -> tuple[bytes, int | None]: ...
    def watch_activations(self, on: bool, now: float) -> None: ...
    def take_activations(self) -> bytes: ...
    def gravity_job(self) -> GravityJob: ...
    def apply_gravity(self, job: GravityJob, now: float) -> None: ...
    @property
    def revision(self) -> int: ...
    @property
    def incarnation(self) -> str: ...
    @property
    def has_changes(self) -> bool: ...
    @property
    def has_traces(self) -> bool: ...
    @property
    def gravity_is_stale(self) -> bool: ...
    @property
    def resident_bytes(self) -> int: ...
