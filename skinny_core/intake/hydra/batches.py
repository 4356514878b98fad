"""Turns the plugin's batches, which are plain dictionaries in Hydra's terms, into `Batch` values."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias, cast

from numpy.typing import ArrayLike

from skinny_core.intake.hydra.fields import read_fields
from skinny_core.intake.records import Batch, Fields, Record
from skinny_core.scene.collector import collector_paused
from skinny_core.scene.problems import Problem
from skinny_core.scene.updates import StageInfo

RawBatch: TypeAlias = Mapping[str, Any]

# Where UsdImagingGL puts its free camera, its camera light and its dome.
_HOST_PREFIX = "/_UsdImaging_"
# What UsdImaging puts into the paths of its copies of prototypes.
_NATIVE_PROTOTYPE = "/UsdNiPrototype"
_POINT_PROTOTYPE = re.compile("/ForInstancer[0-9a-f]+")


class BatchReader:
    """Reads one delegate's batches, in order."""

    def __init__(self) -> None:
        self._info: StageInfo | None = None
        self._instancers = _Instancers()
        self.unchanged = Batch({})
        """What a draw without a batch amounts to."""

    @collector_paused()
    def read(self, raw: RawBatch) -> Batch:
        removed = frozenset(raw["removed"])
        for path in removed:
            self._instancers.remove(path)

        records, problems = {}, []
        for path, entries in raw["records"].items():
            kind, from_host = entries["kind"], path.startswith(_HOST_PREFIX)
            if from_host and kind == "camera":
                continue  # It has nothing that the pass's matrices lack, and would make every orbit a scene change.
            records[path] = Record(kind, read_fields(kind, entries))
            if from_host:
                records[path].fields["from_host"] = True
            if kind == "instancer" and _NATIVE_PROTOTYPE in path:
                # Hydra tests the path of its own copy against the collections, which no exclusion can name.
                records[path].fields.update({"categories": (), "instance_categories": ()})
            if faults := entries.get("faults"):
                problems.append(Problem(path, faults))
            self._instancers.note(path, entries)
        for path, indices in self._instancers.take_changes().items():
            records.setdefault(path, Record("instancer", cast(Fields, {}))).fields["instance_indices"] = indices

        stage = raw.get("stage") or {}
        defaults = StageInfo()
        info = StageInfo(
            stage.get("metersPerUnit", defaults.meters_per_unit),
            stage.get("upAxis", defaults.up_axis),
            raw.get("settings") or {},
        )
        known, self._info = self._info, info
        self.unchanged = Batch(
            {},
            frozenset(),
            raw.get("time"),
            (raw["shutter"][0], raw["shutter"][1]),
            stage.get("timeCodesPerSecond", Batch.time_codes_per_second),
        )
        new_info = None if info == known else info
        return replace(self.unchanged, records=records, removed=removed, info=new_info, problems=tuple(problems))

    def stage_path(self, path: str) -> str:
        """Where a user finds the prim that Hydra keeps at that path; for a prototype's, in its first instance."""
        instancer, _, inside = path.rpartition(_NATIVE_PROTOTYPE)
        if instance := self._instancers.first_instances.get(instancer):
            path = self.stage_path(instance) + inside
        return _POINT_PROTOTYPE.sub("", path)


class _Instancers:
    """Hydra gives an instancer's rows by prototype, the root of a subtree. Records give them by prim."""

    def __init__(self) -> None:
        self._prototypes: dict[str, Mapping[str, ArrayLike]] = {}
        self._members: defaultdict[str, set[str]] = defaultdict(set)
        self._instancer_of: dict[str, str] = {}
        self._changed: set[str] = set()
        self.first_instances: dict[str, str] = {}

    def note(self, path: str, entries: Mapping[str, Any]) -> None:
        if "prototypes" in entries:
            self._prototypes[path] = entries["prototypes"]
            self._changed.add(path)
        if "first_instance" in entries:
            self.first_instances[path] = entries["first_instance"]
        if "instancer" in entries:
            self._leave(path)
            if instancer := entries["instancer"]:
                self._instancer_of[path] = instancer
                self._members[instancer].add(path)
                self._changed.add(instancer)

    def remove(self, path: str) -> None:
        self._prototypes.pop(path, None)
        self.first_instances.pop(path, None)
        self._leave(path)

    def take_changes(self) -> dict[str, dict[str, ArrayLike]]:
        """The `instance_indices` of each instancer whose rows or members changed."""
        changed, self._changed = self._changed & self._prototypes.keys(), set()
        return {
            path: {member: _rows_of(member, self._prototypes[path]) for member in sorted(self._members.get(path, ()))}
            for path in sorted(changed)
        }

    def _leave(self, path: str) -> None:
        if instancer := self._instancer_of.pop(path, None):
            self._members[instancer].remove(path)
            self._changed.add(instancer)
            if not self._members[instancer]:
                del self._members[instancer]


def _rows_of(path: str, prototypes: Mapping[str, ArrayLike]) -> ArrayLike:
    while path and path not in prototypes:
        path = path.rpartition("/")[0]
    return prototypes.get(path, ())
