"""Remembers the steps that made a prim, so that only those whose inputs changed run again."""

import threading
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar, TypeVarTuple, cast
from weakref import WeakValueDictionary

import numpy as np

from skinny_core.intake.comparing import comparison
from skinny_core.scene.arrays import content_key
from skinny_core.scene.problems import Warn

Inputs = TypeVarTuple("Inputs")
Output = TypeVar("Output")

_PLAIN = frozenset({type(None), bool, int, float, str})


class _Result:
    """What a step gave for some inputs. Whoever comes first works it out, while the others wait."""

    __slots__ = ("__weakref__", "lock", "value", "warnings")

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.value: object = None
        self.warnings: list[str] | None = None


class SharedResults:
    """Results by the content of their inputs, for as long as any prim uses them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results: WeakValueDictionary[Hashable, _Result] = WeakValueDictionary()

    def find(self, step: Callable[..., object], inputs: tuple[object, ...]) -> _Result:
        key = (step, fingerprint(inputs))
        with self._lock:
            result = self._results.get(key)
            if result is None:
                result = self._results[key] = _Result()
        with result.lock:
            if result.warnings is None:
                warnings: list[str] = []
                result.value = step(*inputs, warnings.append)
                result.warnings = warnings
        return result


class Steps:
    """One making of one prim. A step is a pure function of its inputs, whose last parameter is a `Warn`."""

    def __init__(self, shared: SharedResults, earlier: "Steps | None" = None) -> None:
        self.warnings: list[str] = []
        self._shared = shared
        self._earlier = earlier._done if earlier else {}
        self._done: dict[tuple[object, str], tuple[tuple[object, ...], _Result]] = {}

    def run(self, step: Callable[[*Inputs, Warn], Output], *inputs: *Inputs, label: str = "") -> Output:
        """Equal inputs give the very same output. `label` tells apart several uses of a step by one prim."""
        earlier = self._earlier.get((step, label))
        result = earlier[1] if earlier and _same(earlier[0], inputs) else self._shared.find(step, inputs)
        self._done[step, label] = inputs, result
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


def _is_own_fingerprint(value: object) -> bool:
    return type(value) in _PLAIN or hasattr(value, "__dataclass_fields__")


def fingerprint(value: Any) -> Hashable:
    """Equal for record values of equal content. Frozen dataclasses, which steps give, stand for themselves."""
    if _is_own_fingerprint(value):
        return cast(Hashable, value)
    if isinstance(value, (tuple, list)):
        return tuple([item if type(item) in _PLAIN else fingerprint(item) for item in value])
    if isinstance(value, Mapping):
        return tuple(value), fingerprint(tuple(value.values()))
    array = np.asarray(value)
    return repr(value) if array.dtype.hasobject else (np.ndarray, content_key(array))


_same = comparison(lambda first, second: _is_own_fingerprint(first) and bool(first == second))
"""Whether two inputs are known to be equal without reading an array."""
