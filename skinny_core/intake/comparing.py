"""Compares record values, which are tuples and dicts around numbers and arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

Comparison: TypeAlias = Callable[[Any, Any], bool]


def comparison(leaves_equal: Comparison) -> Comparison:
    """`leaves_equal` is asked only about distinct objects of one type, so what was not read again costs nothing."""

    def equal(first: Any, second: Any) -> bool:
        if first is second:
            return True
        if type(first) is not type(second):
            return False
        if isinstance(first, tuple):
            return len(first) == len(second) and all(map(equal, first, second))
        if isinstance(first, dict):
            return first.keys() == second.keys() and all(equal(item, second[name]) for name, item in first.items())
        return leaves_equal(first, second)

    return equal
