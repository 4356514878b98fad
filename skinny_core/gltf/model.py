"""A glTF file's JSON, and the bytes that it points at."""

import base64
import json
import struct
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pygltflib

_EXTENSIONS = {
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
}
_COMPRESSIONS = {
    "KHR_draco_mesh_compression": "Draco",
    "EXT_meshopt_compression": "meshopt",
    "KHR_meshopt_compression": "meshopt",
    "KHR_texture_basisu": "KTX2",
}
_GLB_HEADER = struct.Struct("<4sII")
_CHUNK_HEADER = struct.Struct("<I4s")


class BadModel(Exception):
    """The message says what is wrong with the file."""


class Model:
    def __init__(self, path: Path, root: Path) -> None:
        """Only files in or below `root` are read."""
        data = path.read_bytes()
        self.gltf = _parse(data)
        self._text = _json_chunk(data) if data.startswith(b"glTF") else data
        self._folder, self._root = path.parent, root.resolve()
        self._buffers: dict[int, bytes] = {}
        if not str(self.gltf.asset.version).startswith("2."):
            raise BadModel(f"it is glTF {self.gltf.asset.version}, and only version 2 is supported")
        for name in sorted({*self.gltf.extensionsRequired} - _EXTENSIONS):
            if name in _COMPRESSIONS:
                raise BadModel(f"it is compressed with {_COMPRESSIONS[name]}, which must be turned off in the exporter")
            raise BadModel(f"it requires the unsupported extension {name}")

    @property
    def ignored_extensions(self) -> list[str]:
        return sorted({*self.gltf.extensionsUsed} - _EXTENSIONS)

    @cached_property
    def node_weights(self) -> list[list[float] | None]:
        """From the JSON itself, since pygltflib drops them."""
        return [node.get("weights") for node in json.loads(self._text)["nodes"]]

    def view(self, index: int) -> tuple[memoryview, int | None]:
        """A buffer view's bytes, and its stride."""
        view = item(self.gltf.bufferViews, index, "buffer view")
        if view.buffer not in self._buffers:
            uri = item(self.gltf.buffers, view.buffer, "buffer").uri
            self._buffers[view.buffer] = self.read(uri) if uri else self.gltf.binary_blob() or b""
        data, start = memoryview(self._buffers[view.buffer]), view.byteOffset or 0
        if not 0 <= start <= start + view.byteLength <= len(data):
            raise BadModel(f"buffer view {index} runs past the end of its buffer")
        return data[start : start + view.byteLength], view.byteStride

    def read(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        if urlsplit(uri).scheme or uri.startswith("//"):
            raise BadModel(f"{uri} is not a relative path, and nothing is fetched")
        path = (self._folder / unquote(uri)).resolve()
        if not path.is_relative_to(self._root):
            raise BadModel(f"{uri} lies outside {self._root}")
        if not path.is_file():
            raise BadModel(f"there is no file {uri}")
        return path.read_bytes()


def item(items: Any, index: Any, kind: str) -> Any:
    if not isinstance(index, int) or not 0 <= index < len(items or ()):
        raise BadModel(f"there is no {kind} {index}")
    return items[index]


def extension(owner: Any, name: str) -> dict[str, Any]:
    return dict((owner.extensions or {}).get(name) or {})


def _json_chunk(data: bytes) -> bytes:
    length, _ = _CHUNK_HEADER.unpack_from(data, _GLB_HEADER.size)
    start = _GLB_HEADER.size + _CHUNK_HEADER.size
    return data[start : start + length]


def _parse(data: bytes) -> Any:
    is_binary = data.startswith(b"glTF") and len(data) >= _GLB_HEADER.size
    if is_binary:
        _, version, length = _GLB_HEADER.unpack_from(data)
        if version != 2:
            raise BadModel(f"it is glTF {version}, and only version 2 is supported")
        if length > len(data):
            raise BadModel(f"it is cut short: {len(data):,} of {length:,} bytes")
    elif not data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") or b'"asset"' not in data:
        raise BadModel("it is not a glTF file")
    # pygltflib warns of each chunk that it does not know, which the specification says to skip.
    with warnings.catch_warnings(action="ignore"):
        if is_binary:
            return pygltflib.GLTF2.load_from_bytes(data)
        return pygltflib.GLTF2.gltf_from_json(data.decode("utf-8-sig"))
