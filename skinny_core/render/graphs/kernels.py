"""Compiles the interpreter for the operations that graphs use, and evaluates graphs ahead of time."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import slangpy as spy

from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.programs import Kernel
from skinny_core.render.graphs.code import InstructionSet, Operation
from skinny_core.render.graphs.programs import assemble
from skinny_core.render.lookups import LookupWriter
from skinny_core.scene.arrays import Floats, content_key
from skinny_core.scene.geometry import Rate
from skinny_core.scene.materials import DEFAULT_UVS, Source

_SHADE = """\
import integrator.graphs;

export static const bool HAS_HAIR = true;

[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void run(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint side, uniform EmissionBatch* batch)
{
    run_graphs<Graphs>(params, side, batch, thread_index(id));
}
"""
_BAKE = """\
[shader("compute")]
[numthreads(64, 1, 1)]
void run(uint3 id: SV_DispatchThreadID, uniform Object* triangle, uniform float4* program, uniform float4* outputs,
         uniform uint side)
{
    if (thread_index(id) < side * side)
        bake_graph<Graphs>(thread_index(id), side, triangle, program, outputs);
}
"""


class BadGraph(Exception):
    """The message says why it does not compile."""


class StillCompiling(Exception):
    """Ask again once the `Background` has done more."""


_source = cache(InstructionSet.module)
_kernels: dict[tuple[Gpu, str], Kernel | str] = {}


def _compile(gpu: Gpu, module: str) -> Kernel | str:
    try:
        return gpu.kernel(module, "run")
    except spy.SlangCompileError as error:
        return next((line for line in str(error).splitlines() if line.startswith("error")), "no reason was given")


def _interpreter(gpu: Gpu, needs: InstructionSet, waits: bool, entry_point: str = _SHADE) -> Kernel:
    source = _source(needs, entry_point)
    if (gpu, source) not in _kernels:
        module = gpu.define_module(f"graphs_{content_key(source):x}", source)
        if not waits and not gpu.order_kernel(module, "run"):
            raise StillCompiling
        _kernels[gpu, source] = _compile(gpu, module)
    kernel = _kernels[gpu, source]
    if isinstance(kernel, str):
        raise BadGraph(f"its node graph does not compile ({kernel})")
    return kernel


class GraphKernel:
    """Runs the graphs of all materials. It is replaced when one needs more than it has."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._loaded: tuple[InstructionSet, Kernel] | None = None
        self._needs: dict[int, InstructionSet] = {}
        self._faults: dict[Operation, str] = {}
        self.output_count = 0
        """The most that a graph has had."""

    @property
    def kernel(self) -> Kernel:
        assert self._loaded
        return self._loaded[1]

    @property
    def rows(self) -> set[int]:
        """The materials that have required anything."""
        return set(self._needs)

    def require(self, row: int, needs: InstructionSet, output_count: int, waits: bool) -> None:
        """For the graph of a material. Raises BadGraph or StillCompiling unless the kernel can now run it."""
        self._needs[row] = needs
        if waits and not self._can_run(needs):
            self.catch_up(waits=True)
        if fault := self._fault_in(needs):
            raise BadGraph(fault)
        if not self._can_run(needs):
            raise StillCompiling
        self.output_count = max(self.output_count, output_count)

    def release(self, row: int) -> None:
        self._needs.pop(row, None)

    def catch_up(self, waits: bool) -> bool:
        """Compiles once for all that has been required. False while that is under way in the background."""
        sound = [needs for needs in set(self._needs.values()) if not self._fault_in(needs)]
        if all(map(self._can_run, sound)):
            return True
        wanted = InstructionSet.covering(sound)
        try:
            self._loaded = wanted, _interpreter(self._gpu, wanted, waits)
        except StillCompiling:
            return False
        except BadGraph as fault:
            self._faults |= self._culprits(wanted, str(fault))
            return self.catch_up(waits)
        return True

    def _can_run(self, needs: InstructionSet) -> bool:
        return bool(self._loaded and self._loaded[0].covers(needs))

    def _fault_in(self, needs: InstructionSet) -> str:
        return next((fault for operation, fault in self._faults.items() if operation in needs.operations), "")

    def _culprits(self, wanted: InstructionSet, fault: str) -> dict[Operation, str]:
        """The new operations that do not compile alone. If each does, they are all to blame."""
        new = (wanted.operations - self._loaded[0].operations if self._loaded else None) or wanted.operations
        faults = {}
        for operation in new:
            try:
                _interpreter(self._gpu, InstructionSet.of([operation], 0), True, _BAKE)
            except BadGraph as its_own:
                faults[operation] = str(its_own)
        return faults or dict.fromkeys(new, fault)


def bake(source: Source, uv_names: Sequence[str], side: int, lookups: LookupWriter) -> Floats:
    """(side, side, 4) values over the unit square of those primvars, top row first. Waits for the device."""
    gpu = lookups.gpu
    needs, values = assemble([source], DEFAULT_UVS, lookups)
    kernel = _interpreter(gpu, needs, lookups.waits, _BAKE)
    points, corners = gpu.upload(np.eye(3, k=-1, dtype=np.float32)), gpu.upload(np.arange(3, dtype=np.uint32))
    shape = gpu.upload(gpu.record("geometry.shape", "Shape", {"points": points, "elements": corners, "key_count": 1}))
    rows = [(points.address, 0, lookups.primvar_name(name), Rate.POINT, 3) for name in uv_names]
    primvars = gpu.upload(np.array(rows, gpu.dtype("geometry.shape", "Primvar")))
    transform = gpu.upload(np.eye(3, 4, dtype=np.float32))
    fields = {"shape": shape, "world_from_object": transform, "primvars": primvars, "primvar_count": len(rows)}
    triangle = gpu.upload(gpu.record("geometry.object", "Object", fields | {"key_count": 1, "shape_scale": 1}))
    program, outputs = gpu.upload(values), gpu.allocate(16 * side * side)
    lookups.textures.commit()
    gpu.launch(kernel, side * side, triangle=triangle, program=program, outputs=outputs, side=side)
    return gpu.read(outputs, np.float32, 4 * side * side).reshape(side, side, 4)
