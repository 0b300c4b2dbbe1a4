"""Turns Python values into fields of messages, and back."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Any, TypeAlias, TypeVar

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from stg_api import v1
from stg_api._errors import InvalidArgumentError

Time: TypeAlias = datetime | date | str | float
"""A moment: a datetime, a date, ISO 8601 text or epoch seconds. With no zone it is UTC."""

FilterLike: TypeAlias = v1.Filter | Mapping[str, Any]
"""A filter, or the keyword arguments of `make_filter`."""

Strings: TypeAlias = str | Iterable[str]

M = TypeVar("M", bound=Message)

_EXACT_INTEGER_LIMIT = 2**53


def build(message: type[M], /, **fields: Any) -> M:
    """Makes a message. A value that does not fit its field is an error that names the field."""
    try:
        return message(**fields)
    except (TypeError, ValueError):
        for name, value in fields.items():
            try:
                message(**{name: value})
            except (TypeError, ValueError) as error:
                raise InvalidArgumentError(f"{name}: {error}") from None
        raise


def strings(value: Strings | None) -> list[str]:
    """Lets one string stand for a list of one, rather than for its characters."""
    return [value] if isinstance(value, str) else list(value or ())


def timestamp(time: Time | None) -> Timestamp | None:
    if time is None:
        return None
    try:
        if isinstance(time, str):
            time = datetime.fromisoformat(time)
        elif not isinstance(time, date):
            time = datetime.fromtimestamp(time, UTC)
        elif not isinstance(time, datetime):
            time = datetime(time.year, time.month, time.day)
        result = Timestamp()
        result.FromDatetime(time)
    except (TypeError, ValueError, OverflowError, OSError):
        raise InvalidArgumentError(
            f"{time!r:.80} is not a time: give a datetime, or ISO 8601 such as 2026-03-09T07:15"
        ) from None
    return result


def struct(values: Mapping[str, Any] | None) -> Struct | None:
    if not values:
        return None
    result = Struct()
    for key, value in values.items():
        if isinstance(value, int) and abs(value) > _EXACT_INTEGER_LIMIT:
            raise InvalidArgumentError(f"{key}: an integer beyond 2**53 must be given as text")
        try:
            result[key] = value.isoformat() if isinstance(value, date) else value
        except (TypeError, ValueError):
            raise InvalidArgumentError(f"{key!r:.80}: cannot store this value as JSON") from None
    return result


def plain(values: Struct) -> dict[str, Any]:
    """Returns modifiers, metadata or attributes as a dict, with whole numbers as `int`."""
    from google.protobuf.json_format import MessageToDict  # Here, so that a command starts sooner.

    return {
        key: int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT_INTEGER_LIMIT
        else value
        for key, value in sorted(MessageToDict(values).items())
    }


def qualified(concept: v1.ConceptName | v1.Concept | v1.RankedConcept) -> str:
    """Returns `Namespace:Name`, or the name of a bare concept."""
    return f"{concept.namespace}:{concept.name}" if concept.namespace else concept.name


def choice(enum: Any, name: str | int | None) -> int | None:
    """Returns the value of an enum from its short name, such as "fact" for `KIND_FACT`."""
    if not isinstance(name, str):
        return name
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    known = {key.removeprefix(prefix).lower(): value for key, value in enum.items() if value}
    try:
        return int(known[name.lower().replace("-", "_")])
    except KeyError:
        raise InvalidArgumentError(f"{name!r:.80} is not one of {', '.join(known)}") from None


def make_filter(**fields: Any) -> v1.Filter:
    """Makes a filter from the fields of `stg.v1.Filter`.

    A list field also takes one value and its name in the singular (`speaker="Ada"`), kinds go by
    their short names, and times take any `Time`. A list with nothing in it is an error: it would
    otherwise match everything.
    """
    known = v1.Filter.DESCRIPTOR.fields_by_name
    values: dict[str, Any] = {}
    for given, value in fields.items():
        name = given if given in known else f"{given}s"
        if name not in known:
            raise InvalidArgumentError(f"a filter has no {given!r:.80}; it has {', '.join(known)}")
        if value is None:
            continue
        if known[name].is_repeated:
            value = [value] if isinstance(value, str | int) else list(value)
            if not value:
                raise InvalidArgumentError(f"the filter's list of {name} is empty")
        if name == "kinds":
            value = [choice(v1.Kind, kind) for kind in value]
        elif name == "metadata":
            value = struct(value)
        elif name.endswith("_time"):
            value = timestamp(value)
        values[name] = value
    return build(v1.Filter, **values)


def as_filter(filter: FilterLike | None) -> v1.Filter | None:
    return filter if filter is None or isinstance(filter, v1.Filter) else make_filter(**filter)
