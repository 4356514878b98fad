"""Speed measurements; docs/performance.md gives the method and the figures."""

import skinny_core  # noqa: F401  It loads the environment's libraries before any wheel can load the system's.
