"""After any edits and frame changes, the picture is that of a fresh load, by either route."""

import random

import numpy as np
import pytest
from pxr import UsdGeom
from rigs import add_rig
from stages import (
    add_camera,
    add_instance,
    add_light,
    add_material,
    add_prim,
    add_primvar,
    add_quad,
    bind,
    new_stage,
    set_value,
)

OPTIONS = {"size": 24, "samples": 4, "max_bounces": 2}


class Editor:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.stage = stage = new_stage()
        add_camera(stage, projection="perspective")
        add_quad(stage, "/Wall", size=9, at=(0, 0, -2))
        add_prim(stage, "/Library", "Scope", visibility="invisible")
        add_prim(stage, "/Library/Asset/Box", "Cube", size=0.6)
        self.materials = [add_material(stage, f"/M{number}", diffuseColor=self.color()) for number in range(3)]
        # It keeps the whole sequence to one variant of the kernels.
        add_quad(
            stage, "/Lamp", at=(0, 3, 1), material=add_material(stage, "/Glow", emissiveColor=(4, 4, 4), opacity=0.5)
        )
        add_rig(stage, "/Rig")
        self.things = []
        for _ in range(6):
            self.add(None)

    def color(self):
        return tuple(self.random.random() for _ in range(3))

    def place(self):
        return tuple(self.random.uniform(-1.5, 1.5) for _ in range(3))

    def maybe_animated(self, make):
        return {0: make(), 4: make()} if self.random.random() < 0.4 else make()

    def edit(self):
        edits = [self.add, self.remove, self.move, self.hide, self.rebind, self.repaint, self.reshape, self.tint]
        self.random.choice(edits)(self.random.choice(self.things))

    def add(self, _):
        stage, path, at = self.stage, f"/Thing{len(self.things)}", self.maybe_animated(self.place)
        scatter = {"protoIndices": [0, 0], "positions": self.maybe_animated(lambda: [self.place(), self.place()])}
        kind = self.random.choice(["mesh", "mesh", "Sphere", "instance", "PointInstancer", "Rect", "Dome"])
        if kind == "mesh":
            prim = add_quad(stage, path, at=at)
        elif kind == "instance":
            prim = add_instance(stage, path, "/Library/Asset", at=at)
        elif kind == "PointInstancer":
            prim = add_prim(stage, path, kind, at=at, **scatter)
            prim.GetRelationship("prototypes").AddTarget(add_prim(stage, f"{path}/Seed", "Cube", size=0.4).GetPath())
        elif kind == "Sphere":
            prim = add_prim(stage, path, kind, at=at, radius=0.4)
        else:
            prim = add_light(stage, path, kind, at=at, color=self.maybe_animated(self.color))
        self.things.append(prim)

    def remove(self, prim):
        prim.SetActive(not prim.IsActive())

    def move(self, prim):
        set_value(prim.GetAttribute("xformOp:translate"), self.maybe_animated(self.place))

    def hide(self, prim):
        visibility = self.maybe_animated(lambda: self.random.choice(["inherited", "invisible"]))
        set_value(prim.GetAttribute("visibility"), visibility)

    def rebind(self, prim):
        bind(prim, self.random.choice(self.materials))

    def repaint(self, _):
        path = self.random.choice(self.materials).GetPath().AppendChild("Surface")
        name, make = self.random.choice(
            [("diffuseColor", self.color), ("emissiveColor", self.color), ("opacity", self.random.random)]
        )
        set_value(self.stage.GetPrimAtPath(path).GetAttribute(f"inputs:{name}") or self.declare(path, name), make())

    def declare(self, path, name):
        like = self.stage.GetAttributeAtPath(f"/Glow/Surface.inputs:{name}")
        return self.stage.GetPrimAtPath(path).CreateAttribute(like.GetName(), like.GetTypeName())

    def reshape(self, prim):
        if mesh := UsdGeom.Mesh(prim):
            set_value(mesh.GetPointsAttr(), self.maybe_animated(lambda: [self.place() for _ in range(4)]))
            mesh.GetSubdivisionSchemeAttr().Set(self.random.choice(["none", "none", "bilinear"]))

    def tint(self, prim):
        add_primvar(prim, "displayColor", "color3f[]", self.maybe_animated(lambda: [self.color()]))


@pytest.mark.parametrize("seed", range(3))
def test_an_edited_stage_looks_like_a_fresh_load(follow, seed):
    editor = Editor(seed)
    followed = follow(editor.stage, **OPTIONS)
    for step in range(16):
        for _ in range(editor.random.randrange(4)):
            editor.edit()
        frame = editor.random.randrange(5)
        image = followed.render(frame)
        if step % 4 == 3:
            fresh = follow(editor.stage, **OPTIONS).render(frame)
            assert np.allclose(image, fresh, rtol=1e-3, atol=1e-4), f"step {step}"
