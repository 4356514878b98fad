"""Builds glTF files from arrays, without the library that reads them."""

import base64
import json
import struct

import numpy as np
import OpenImageIO as oiio

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
SQUARE = [(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)]


class Builder:
    def __init__(self, folder):
        self.folder, self.json, self.data = folder, {"asset": {"version": "2.0"}}, b""

    def add(self, table, **fields):
        self.json.setdefault(table, []).append(fields)
        return len(self.json[table]) - 1

    def view(self, data, **fields):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def accessor(self, values, dtype="f4", **fields):
        array = np.array(values, dtype).reshape(len(values), -1)
        described = {"componentType": _COMPONENTS[dtype], "count": len(array), "type": _TYPES[array.shape[1]]}
        return self.add("accessors", **({"bufferView": self.view(array.tobytes()), **described} | fields))

    def quad(self, attributes=(), **fields):
        """A mesh that faces +Z, and shows an image upright."""
        uvs = self.accessor([(0, 1), (1, 1), (1, 0), (0, 0)])
        attributes = {"POSITION": self.accessor(SQUARE), "TEXCOORD_0": uvs, **dict(attributes)}
        primitive = {"attributes": attributes, "indices": self.accessor([0, 1, 2, 0, 2, 3], "u2"), **fields}
        return self.add("meshes", name="Quad", primitives=[primitive])

    def texture(self, pixels, **sampler):
        file = self.folder / "scratch.png"
        image = oiio.ImageBuf(np.array(pixels, np.uint8))
        image.specmod().attribute("oiio:UnassociatedAlpha", 1)
        image.write(str(file))
        source = self.add("images", bufferView=self.view(file.read_bytes()), mimeType="image/png")
        file.unlink()
        return self.add("textures", source=source, sampler=self.add("samplers", **sampler))

    def animate(self, node, path, seconds, values, interpolation="LINEAR", **fields):
        sampler = {"input": self.accessor(seconds), "output": self.accessor(values), "interpolation": interpolation}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        return self.add("animations", samplers=[sampler], channels=[channel], **fields)

    def glb(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        (path := self.folder / "model.glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path

    def gltf(self, uri=None):
        uri = uri or f"data:application/octet-stream;base64,{base64.b64encode(self.data).decode()}"
        buffers = [{"byteLength": len(self.data), "uri": uri}]
        (path := self.folder / "model.gltf").write_text(json.dumps(self.json | {"buffers": buffers}))
        return path
