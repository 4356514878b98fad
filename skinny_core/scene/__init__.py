"""Immutable values that intake makes and the renderer takes.

Conventions:

- Everything is in the stage's own space and units. Colours are scene-linear Rec. 709.
- Transforms act on column vectors, the transpose of USD's, and are named destination-from-source.
- What can move has a leading axis of *keys*: evenly spaced from shutter open to shutter close, and
  blended linearly. A still thing has one key.
- Arrays are C-contiguous, finite, in range and never written. A changed value shares its unchanged
  parts with the one it follows, so `is` tells the renderer what to leave alone.
"""
