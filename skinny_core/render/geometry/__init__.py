"""Drawn objects and their shapes on the device: the host's side of shaders/geometry/."""
