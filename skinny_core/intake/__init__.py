"""Turns prim records, from Hydra or from a stage, into scene values."""
