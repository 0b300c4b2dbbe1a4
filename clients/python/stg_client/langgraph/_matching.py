"""LangGraph's filters on values and its patterns for namespaces."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from langgraph.store.base import MatchCondition

Test: TypeAlias = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def _comparison(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return lambda value: bool(_EQUALITIES[name](value, operand))
    if name not in _ORDERS:
        raise ValueError(f"{name!r} is no operator: they are {', '.join(_EQUALITIES | _ORDERS)}")

    def test(value: Any) -> bool:
        try:
            return bool(_ORDERS[name](float(value), float(operand)))
        except (TypeError, ValueError, OverflowError):  # Two texts, such as dates, have an order.
            return type(value) is type(operand) is str and bool(_ORDERS[name](value, operand))

    return test


def _test(wanted: Any) -> Test:
    if isinstance(wanted, list | tuple):
        tests = [_test(each) for each in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(each) for test, each in zip(tests, value, strict=True))
        )
    if not isinstance(wanted, Mapping):
        return _comparison("$eq", wanted)
    if any(key.startswith("$") for key in wanted):
        tests = [_comparison(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    return fields_test(wanted)


def fields_test(wanted: Mapping[str, Any]) -> Test:
    """Returns a test of whether a value's fields pass a filter. A missing field is `None`."""
    tests = {key: _test(each) for key, each in wanted.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(key)) for key, test in tests.items())
    )


def fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    if size > len(namespace):
        return False
    start = {"prefix": 0, "suffix": len(namespace) - size}[condition.match_type]
    pairs = zip(condition.path, namespace[start:], strict=False)
    return all(wanted in ("*", label) for wanted, label in pairs)
