"""The collections that material bindings and light links name."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pxr import Sdf, Usd

from skinny_core.intake.stage.tracking import CHILDREN, Tracker
from skinny_core.scene.arrays import content_key

_ONLY, _EXCLUDE = "explicitOnly", "exclude"


@dataclass(frozen=True)
class Collection:
    name: str
    """Equal for equal members."""
    rules: Mapping[str, str] = field(compare=False)
    """USD's expansion rule for each path that it mentions."""

    @property
    def holds_everything(self) -> bool:
        return self.rules.keys() == {"/"} and self.rules["/"] not in (_ONLY, _EXCLUDE)

    def holds(self, path: str) -> bool:
        return self.rules.get(path) == _ONLY or self._holds_subtree(path)

    def seen_from(self, instance: str) -> Hashable:
        """Equal for instances of one prototype whose prims it treats alike."""
        return self._holds_subtree(instance), self._rules_below.get(instance)

    def _holds_subtree(self, path: str) -> bool:
        while (rule := self.rules.get(path or "/", _ONLY)) == _ONLY and path:
            path = path.rpartition("/")[0]
        return rule not in (_ONLY, _EXCLUDE)

    @cached_property
    def _rules_below(self) -> Mapping[str, frozenset[tuple[str, str]]]:
        below = defaultdict(list)
        for path, rule in self.rules.items():
            ancestor = path
            while ancestor := ancestor.rpartition("/")[0]:
                below[ancestor].append((path[len(ancestor) :], rule))
        return {ancestor: frozenset(rules) for ancestor, rules in below.items()}


def read_collection(tracker: Tracker, path: str) -> Collection:
    """`path` is like `/Light.collection:lightLink`."""
    rules: dict[str, str] = {}
    prim = tracker.prim(path)
    if prim.usd is not None and Usd.CollectionAPI.IsCollectionAPIPath(Sdf.Path(path)):
        name = path.partition(".collection:")[2]
        query = Usd.CollectionAPI(prim.usd, name).ComputeMembershipQuery()
        if query.UsesPathExpansionRuleMap():
            rules = {member.pathString: rule for member, rule in query.GetAsPathExpansionRuleMap().items()}
            _watch_included(tracker, path)
        else:
            tracker.join(tracker.structure)
            members = Usd.ComputeIncludedPathsFromCollection(query, tracker.stage, CHILDREN)
            rules = {member.pathString: _ONLY for member in members}
    return Collection(f"{content_key(repr(sorted(rules.items()))):032x}", rules)


def _watch_included(tracker: Tracker, path: str) -> None:
    seen, waiting = {path}, [path]
    while waiting:
        collection = waiting.pop()
        targets = tracker.prim(collection).targets(f"{collection.partition('.')[2]}:includes")
        included = {target for target in targets if ".collection:" in target} - seen
        seen |= included
        waiting += included
