"""Callers that know what their agent must hold, before and after each call.

Every text is a marker of its own, so that a search of the home's bytes tells which ones it has.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

import apsw

from stg_api import AgentNotFoundError, FailedPreconditionError, UnavailableError, items, v1
from stg_engine import STGEngine

MARKER = re.compile(rb"qz[0-9]{8}zq")
YEAR_TICKS = 365 * 1_440
_numbers = itertools.count()


@dataclass(frozen=True)
class State:
    """Of an agent. One that does not exist has `None`."""

    texts: tuple[str, ...] = ()
    dormant: frozenset[str] = frozenset()
    ticks: int | None = None

    def plus(self, texts):
        return replace(self, texts=tuple(sorted([*self.texts, *texts])))

    def minus(self, texts):
        kept = tuple(text for text in self.texts if text not in texts)
        return replace(self, texts=kept, dormant=self.dormant - set(texts))


@dataclass
class Step:
    kind: str
    call: Callable
    """Given the client, makes the call and checks its reply. Calling it again is a retry."""
    after: State | None
    erases: set[str] = field(default_factory=set)


class Lane:
    """One agent, and an endless script of steps for it."""

    def __init__(self, name, machine, chance, most_texts):
        self.name, self.machine, self.chance, self.most_texts = name, machine, chance, most_texts
        self.state = None
        self.pending = None
        """The step that has had no reply."""
        self.erased = set()
        self.acknowledged = Counter()
        self._texts_by_id = {}
        self._script = getattr(self, f"_{name}")()

    @property
    def where(self):
        """What the paths of its files hold."""
        return ".partial" if self.name == "backups" else f"/{self.name}."

    def take(self):
        self.pending = self.pending or next(self._script)
        return self.pending

    def step(self):
        step = self.take()
        step.call(self.machine.client)
        self.state, self.pending = step.after, None
        self.erased |= step.erases
        self.acknowledged[step.kind] += 1

    def run(self, is_over):
        """Takes steps until it is over, or the daemon is gone."""
        try:
            while not is_over():
                self.step()
        except UnavailableError:
            pass
        except (FailedPreconditionError, ValueError) as error:
            if "closed" not in str(error):
                raise

    def check(self):
        """Compares the agent with the model. Returns whether the pending step took effect."""
        found = self._read()
        possible = [self.state, *([self.pending.after] if self.pending else [])]
        assert found in possible, f"{self.name} is not whole: {_differences(found, possible)}"
        is_applied = found != self.state
        self.state = found  # What was seen once must stay.
        return is_applied

    def _read(self):
        memory = self.machine.client.agent(self.name)
        try:
            memories = memory.dump()
        except AgentNotFoundError:
            return None
        texts = [each.text.split()[0] for each in memories]
        for each, text in zip(memories, texts, strict=True):
            if self.name != "migrations" and self.name != "restores":  # Their files bring ids.
                assert self._texts_by_id.setdefault(each.id, text) == text, "an id was reused"
        dormant = frozenset(
            text for each, text in zip(memories, texts, strict=True) if each.dormant
        )
        ticks = memory.wake_up() if memory.get_settings().manual_ticks else None
        return State(tuple(sorted(texts)), dormant, ticks)

    def _markers(self):
        return [f"qz{next(_numbers):08}zq" for _ in range(self.chance.randint(2, self.most_texts))]

    def _episodes(self, texts, **options):
        # In a thread each repeat is a new episode, so a call that applied twice shows.
        sizes = self.chance.choices([2, 40, 1_500], [30, 10, 1], k=len(texts))
        return [
            items.episode(text + " tea" * size, thread="chat", **options)
            for text, size in zip(texts, sizes, strict=True)
        ]

    def _call(self, kind, request, after, erases=(), check=lambda reply: True):
        request.request_id = f"request {next(_numbers)}"
        response = getattr(v1, type(request).__name__.replace("Request", "Response"))

        def call(client):
            assert check(client.agent(self.name).call(request, response)), (
                f"{kind}'s reply is wrong"
            )

        return Step(kind, call, after, set(erases))

    def _write(self, texts=None, **options):
        texts = texts or self._markers()
        request = v1.WriteRequest(items=self._episodes(texts, **options))
        return self._call(
            "write" if self.state else "create", request, (self.state or State()).plus(texts)
        )

    def _erasure(self, kind, request, texts):
        after = self.state.minus(texts)
        return self._call(kind, request, after, texts, lambda reply: len(reply.ids) == len(texts))

    def _file(self, texts):
        engine = STGEngine()
        engine.write(self._episodes(texts))
        return engine

    def _delete(self):
        def call(client):
            try:
                client.delete_agent(self.name)
            except AgentNotFoundError:
                assert self.state is None

        return Step("delete", call, None, set(self.state.texts))

    def _writes(self):
        while True:
            yield self._write()

    def _forgets(self):
        yield self._write()
        while True:
            yield self._write(texts := self._markers(), sources="diary")
            request = v1.ForgetRequest(filter=v1.Filter(sources=["diary"]))
            yield self._erasure("forget", request, texts)

    def _replacements(self):
        yield self._write()
        old = []
        while True:
            new = self._markers()[:1]
            request = v1.WriteRequest(items=self._episodes(new, key="secret", replace=True))
            yield self._call("replace", request, self.state.minus(old).plus(new), old)
            old = new

    def _dreams(self):
        request = v1.ConfigureRequest(settings=v1.Settings(manual_ticks=True))
        yield self._call("configure", request, State(ticks=0))
        while True:
            yield self._write()
            texts = self.state.texts
            after = replace(self.state, ticks=self.state.ticks + YEAR_TICKS)
            yield self._call("tick", v1.TickRequest(count=YEAR_TICKS), after)
            after, count = replace(after, dormant=frozenset(texts)), len(texts)
            yield self._call(
                "dream", v1.DreamRequest(), after, (), lambda it, n=count: it.pruned_count == n
            )
            yield self._erasure("purge", v1.PurgeRequest(), texts)

    def _deletions(self):
        while True:
            yield self._write()
            yield self._write()  # The first makes the file, and this one is in its WAL.
            yield self._delete()

    def _imports(self):
        while True:
            yield self._write()
            for number in range(5):
                if not number and self.chance.random() < 0.1:  # Read by a worker, from scratch.
                    texts = OLD_TEXTS
                    data = (self.machine.folder.parent / "format-1-DELETE.stg").read_bytes()
                else:
                    data = self._file(texts := self._markers()).export_bytes()

                def call(client, data=data):
                    client.agent(self.name).import_bytes(data)

                yield Step("import", call, self.state.plus(texts))
            yield self._delete()

    def _backups(self):
        path = self.machine.folder / "backup.stg"

        def call(client):
            client.agent(self.name).save(path)
            saved = sorted(each.text.split()[0] for each in STGEngine.load(path).dump())
            assert saved == list(self.state.texts), "the backup is not whole"

        while True:
            yield self._write()
            for _ in range(4):
                yield Step("backup", call, self.state)
            yield self._delete()  # Its text must not live on in a copy that was cut short.

    def _restores(self):
        path = self.machine.folder / "restore.stg"
        while True:
            yield self._write()
            path.unlink(missing_ok=True)
            self._file(texts := self._markers()).save(path)
            yield Step(
                "restore",
                lambda client: client.agent(self.name).restore(path),
                State().plus(texts),
                set(self.state.texts),
            )

    def _migrations(self):
        while True:
            old = self.chance.choice(sorted(self.machine.folder.parent.glob("format-1-*.stg")))
            self.machine.disk.put(old, self.machine.home / "agents" / f"{self.name}.stg")
            self.state = State().plus(OLD_TEXTS)
            yield Step("migrate", lambda client: client.agent(self.name).get_settings(), self.state)
            yield replace(self._delete(), erases=set())


OLD_TEXTS = [f"old{number}" for number in range(250)]
NAMES = (
    "writes",
    "dreams",
    "imports",
    "forgets",
    "replacements",
    "deletions",
    "backups",
    "restores",
    "migrations",
)


def save_old_files(folder):
    """Leaves files of the present format for the lane of migrations: packed, and in WAL mode."""
    engine = STGEngine()
    engine.remember_all(OLD_TEXTS)
    for mode in ("DELETE", "WAL"):
        engine.save(path := folder / f"format-1-{mode}.stg")
        with closing(apsw.Connection(str(path))) as db:
            db.pragma("journal_mode", mode)


def check_erased(machine, lanes):
    erased = {text.encode() for lane in lanes for text in lane.erased}
    for path in machine.home.rglob("*"):
        if path.is_file():
            kept = erased.intersection(MARKER.findall(path.read_bytes()))
            assert not kept, f"erased text is in {path.relative_to(machine.home)}"


def _differences(found, possible):
    if found is None:
        return "it is missing"
    texts = Counter(found.texts)
    return [
        each
        and {
            "lacks": (Counter(each.texts) - texts).total(),
            "has more": (texts - Counter(each.texts)).total(),
            "dormant": len(found.dormant) - len(each.dormant),
            "ticks": (found.ticks, each.ticks),
        }
        for each in possible
    ]
