from itertools import combinations

import pytest
from pxr import Sdf, UsdShade
from stages import add_shader, new_stage

from skinny_core.editing.editor import Editor
from skinny_core.editing.errors import EditError
from skinny_core.editing.fields import Kind
from skinny_core.editing.graph_layout import lay_out
from skinny_core.editing.node_types import catalogue, node_type
from skinny_core.editing.shading import add_node, connect, delete_node, disconnect, port_fields, read_graph

COLOR = Sdf.ValueTypeNames.Color3f


@pytest.fixture
def editor():
    """The material's tint, times a node from outside it, goes out of a node graph and into the surface."""
    stage = new_stage()
    material, inner = UsdShade.Material.Define(stage, "/M"), UsdShade.NodeGraph.Define(stage, "/M/Inner")
    tint = material.CreateInput("tint", COLOR)
    tint.Set((1, 0, 0))
    shared = add_shader(stage, "/Shared", "ND_constant_color3").CreateOutput("out", COLOR)
    product = add_shader(stage, "/M/Inner/Product", "ND_multiply_color3", in2=shared)
    product.CreateInput("in1", COLOR).ConnectToSource(tint)
    inner.CreateOutput("color", COLOR).ConnectToSource(product.CreateOutput("out", COLOR))
    surface = add_shader(stage, "/M/Surface", "ND_open_pbr_surface_surfaceshader", base_color=inner.GetOutput("color"))
    material.CreateSurfaceOutput("mtlx").ConnectToSource(surface.CreateOutput("out", Sdf.ValueTypeNames.Token))
    return Editor(stage)


def graph(editor):
    return read_graph(UsdShade.Material.Get(editor.stage, "/M"))


def node(editor, title):
    return next(node for node in reversed(graph(editor).nodes) if node.title == title)


def port(editor, title, name):
    found = node(editor, title)
    return next(port for port in found.inputs + found.outputs if port.name == name)


def wires(editor):
    return {f"{a.title}.{out.name} {b.title}.{into.name}" for a, out, b, into in graph(editor).wires()}


def test_wires_pass_through_node_graphs_and_reach_outside(editor):
    assert wires(editor) == {
        "Surface.outputs:out M.outputs:mtlx:surface",
        "Product.outputs:out Surface.inputs:base_color",
        "M.inputs:tint Product.inputs:in1",
        "Shared.outputs:out Product.inputs:in2",
    }


def test_values_are_edited_where_they_come_from(editor):
    fields = {port.name: field for port, field in port_fields(editor, node(editor, "Product"))}
    fields["in1"].write((0, 1, 0))
    assert editor.stage.GetAttributeAtPath("/M.inputs:tint").Get() == (0, 1, 0)
    assert fields["in2"].kind == Kind.ACTION
    fields["in2"].write(None)
    assert not port(editor, "Product", "in2").source
    roughness = next(f for p, f in port_fields(editor, node(editor, "Surface")) if p.name == "specular_roughness")
    assert roughness.read() == pytest.approx(0.3)


def test_an_input_of_the_material_that_carries_nothing_is_not_shown(editor):
    before = wires(editor)
    offered = UsdShade.Material.Get(editor.stage, "/M").CreateInput("coat_color", COLOR)
    coat = UsdShade.Shader.Get(editor.stage, "/M/Surface").CreateInput("coat_color", COLOR)
    coat.ConnectToSource(offered)
    assert wires(editor) == before
    next(f for p, f in port_fields(editor, node(editor, "Surface")) if p.name == "coat_color").write((0, 0, 1))
    assert coat.GetValueProducingAttributes()[0].Get() == (0, 0, 1)


def test_nodes_and_wires_come_and_go(editor):
    before = wires(editor)
    assert add_node(editor, Sdf.Path("/M"), "ND_constant_float") == "/M/constant_float"
    connect(editor, port(editor, "constant_float", "out"), port(editor, "Surface", "coat_weight"))
    coat = UsdShade.Shader.Get(editor.stage, "/M/Surface").GetInput("coat_weight")
    assert coat.GetValueProducingAttributes()[0].GetPath() == "/M/constant_float.outputs:out"
    disconnect(editor, coat.GetAttr().GetPath())
    assert wires(editor) == before
    delete_node(editor, graph(editor), node(editor, "Product"))
    assert wires(editor) == {"Surface.outputs:out M.outputs:mtlx:surface"}
    for _ in range(4):
        editor.history.undo()
    assert editor.layer.empty


def test_wires_that_cannot_work_are_refused(editor):
    for target, message in ((("Surface", "coat_weight"), "takes a float"), (("Shared", "value"), "loop")):
        with pytest.raises(EditError, match=message):
            connect(editor, port(editor, "Product", "out"), port(editor, *target))
    with pytest.raises(EditError, match="no shader node"):
        add_node(editor, Sdf.Path("/M"), "ND_nothing")
    assert editor.layer.empty


@pytest.mark.parametrize("loops", [False, True])
def test_the_layout_runs_from_left_to_right_without_overlaps(editor, loops):
    add_node(editor, Sdf.Path("/M"), "ND_constant_float")
    if loops:
        shared = UsdShade.Shader.Get(editor.stage, "/Shared")
        shared.CreateInput("value", COLOR).ConnectToSource(Sdf.Path("/M/Inner/Product.outputs:out"))
    view = graph(editor)
    heights = {each.key: 30 + 10 * len(each.inputs) for each in view.nodes}
    places = lay_out(view, heights, 100)
    assert places.keys() == heights.keys()
    assert loops or all(places[a.key][0] < places[b.key][0] for a, _, b, _ in view.wires())
    for (a, (ax, ay)), (b, (bx, by)) in combinations(places.items(), 2):
        assert ax != bx or ay + heights[a] < by or by + heights[b] < ay


def test_every_node_of_the_catalogue_has_an_output():
    identifiers = [identifier for group in catalogue().values() for identifier in group]
    assert {"ND_image_color3", "ND_open_pbr_surface_surfaceshader"} <= set(identifiers)
    assert all(node_type(identifier).outputs for identifier in identifiers)
