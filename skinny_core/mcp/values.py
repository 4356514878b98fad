"""USD's values to and from JSON's."""

import math
from typing import Any

from pxr import Gf, Sdf

from skinny_core.editing.errors import EditError

_LONGEST_ARRAY_SHOWN = 16
_QUATERNIONS = (Gf.Quatd, Gf.Quatf, Gf.Quath)


def to_json(value: Any) -> Any:
    """A long array gives just its length, and a quaternion has its real part first."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Sdf.AssetPath):
        return value.path
    if isinstance(value, _QUATERNIONS):
        return to_json([value.real, *value.imaginary])
    if not hasattr(value, "__len__"):
        return str(value)
    return list(map(to_json, value)) if len(value) <= _LONGEST_ARRAY_SHOWN else f"{len(value)} values"


def from_json(value: Any, type_name: Sdf.ValueTypeName) -> Any:
    """USD itself refuses a number or a text of the wrong type."""
    if not isinstance(value, list):
        if isinstance(to_json(type_name.defaultValue), list):
            raise EditError(f"{value!s:.100} is not a {type_name}: give a list")
        return value
    kind = type_name.type.pythonClass
    try:
        if type_name.isArray:
            return kind([from_json(each, type_name.scalarType) for each in value])
        return kind(*value) if kind in _QUATERNIONS else kind(value)
    except (TypeError, ValueError, OverflowError, IndexError):
        raise EditError(f"{value!s:.100} is not a {type_name}") from None
