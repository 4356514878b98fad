"""Remembers the steps that made a prim, so that only those whose inputs changed run again."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from typing import Any, Literal, TypeVar, TypeVarTuple, cast

import numpy as np

from skinny_core.intake.comparing import comparison
from skinny_core.scene.arrays import content_key
from skinny_core.scene.problems import Warn
from skinny_core.scene.weak import WeakIndex

Inputs = TypeVarTuple("Inputs")
Output = TypeVar("Output")

_PLAIN = frozenset({type(None), bool, int, float, str})


class _Result:
    """What a step gave for some inputs. Whoever comes first works it out, while the others wait."""

    __slots__ = ("__weakref__", "lock", "value", "warnings")

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.value: object = None
        self.warnings: Sequence[str] | None = None


class SharedResults:
    """Results by the content of their inputs, for as long as any prim uses them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results = WeakIndex[_Result]()

    def find(self, step: Callable[..., object], inputs: tuple[object, ...]) -> _Result:
        key = tuple(_flattened(inputs, [step]))
        with self._lock:
            result = self._results.get(key) or self._results.add(key, _Result())
        with result.lock:
            if result.warnings is None:
                warnings: list[str] = []
                result.value = step(*inputs, warnings.append)
                result.warnings = tuple(warnings)
        return result


class Steps:
    """One making of one prim. A step is a pure function of its inputs, whose last parameter is a `Warn`."""

    __slots__ = ("_done", "_earlier", "_shared", "warnings")

    def __init__(self, shared: SharedResults, earlier: "Steps | None" = None) -> None:
        self.warnings: list[str] = []
        self._shared = shared
        self._earlier = earlier._done if earlier else {}
        self._done: dict[Hashable, tuple[tuple[object, ...], _Result]] = {}

    def run(self, step: Callable[[*Inputs, Warn], Output], *inputs: *Inputs, label: str = "") -> Output:
        """Equal inputs give the very same output. `label` tells apart several uses of a step by one prim."""
        use = (step, label) if label else step
        earlier = self._earlier.get(use)
        result = earlier[1] if earlier and _same(earlier[0], inputs) else self._shared.find(step, inputs)
        self._done[use] = inputs, result
        self.warnings += result.warnings or ()
        return cast(Output, result.value)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def keep_earlier(self) -> None:
        """For a making that stops short: the next one may still use what the last one did."""
        self._done = self._earlier | self._done

    def finish(self) -> None:
        """Lets go of the earlier results that were not used."""
        self._earlier = {}


@cache
def _form_of(kind: type) -> Literal["itself", "sequence", "mapping", "array"]:
    """Frozen dataclasses, which steps give, stand for themselves."""
    if kind in _PLAIN or is_dataclass(kind):
        return "itself"
    return "sequence" if issubclass(kind, tuple | list) else "mapping" if issubclass(kind, Mapping) else "array"


def _flattened(values: Iterable[Any], parts: list[object]) -> list[object]:
    """Adds to `parts`, where a type marks what follows it."""
    for value in values:
        kind: type = type(value)
        if kind in _PLAIN or (form := _form_of(kind)) == "itself":
            parts.append(value)
        elif form == "sequence":
            parts += tuple, len(value)
            _flattened(value, parts)
        elif form == "mapping":
            parts += dict, len(value), *value
            _flattened(value.values(), parts)
        else:
            array = np.asarray(value)
            parts += np.ndarray, repr(value) if array.dtype.hasobject else content_key(array)
    return parts


def fingerprint(*values: object) -> Hashable:
    """Equal for record values of equal content."""
    return tuple(_flattened(values, []))


_same = comparison(lambda first, second: (type(first) in _PLAIN or is_dataclass(first)) and bool(first == second))
"""Whether two inputs are known to be equal without reading an array."""
