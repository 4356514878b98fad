"""The sizes past which a prim is refused or simplified. docs/limits.md lists them."""

from skinny_core.scene.problems import BadPrim

MAX_COORDINATE = 1e18
"""Its square is still a float32."""
MAX_ELEMENTS = 200_000_000
MAX_INSTANCES = 50_000_000
MAX_SCENE_INSTANCES = 250_000_000
MAX_SCENE_LIGHTS = 10_000_000
MAX_NESTING = 64
MAX_REFINE_LEVEL = 8
MAX_REFINED_TRIANGLES = 50_000_000
MAX_CONCAVE_CORNERS = 10_000


def refuse_over(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise BadPrim(f"it has {count:,} {what}, and the limit is {limit:,}")
