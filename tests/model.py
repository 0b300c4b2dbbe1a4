"""A small reference model of what a memory holds, written for clarity and not for speed."""

from dataclasses import dataclass, field


@dataclass
class Item:
    id: str
    call: int
    time: float
    dated: bool
    text: str = ""
    source: str = ""
    target: str = ""
    field_name: str = ""
    relation: str = ""
    exclusive: bool | None = None
    key: str = ""
    names: set = field(default_factory=set)
    """The ids that it supersedes by name."""

    def says(self):
        parts = (self.source, self.target, self.field_name, self.relation, self.exclusive)
        return (self.text, *parts, self.key)


class Model:
    def __init__(self):
        self.items = []
        self.single_valued = set()
        self.aliased = None
        self._ids = set()

    def add(self, item):
        assert item.id not in self._ids, "an id was used again"
        self._ids.add(item.id)
        self.items.append(item)

    def order(self, item):
        return item.time, self.items.index(item)

    def displaces(self, new, old):
        if new.text or old.text or new.source != old.source:
            return False
        if not new.dated and not old.dated and new.call == old.call:
            return False
        single = new.field_name == "status" or new.relation in self.single_valued
        if new.relation == old.relation:
            return new.target != old.target and (single if new.exclusive is None else new.exclusive)
        return bool(new.exclusive) and (new.target, new.field_name) == (old.target, old.field_name)

    def is_superseded(self, old):
        """`None` where a name and a time contradict each other, which the model leaves open."""
        if any(old.id in new.names for new in self.items):
            return True
        later = [new for new in self.items if self.order(new) > self.order(old)]
        implied = [n for n in later if (n.key and n.key == old.key) or self.displaces(n, old)]
        return None if any(new.id in old.names for new in implied) else bool(implied)

    def remove(self, ids):
        self.items = [item for item in self.items if item.id not in ids]
