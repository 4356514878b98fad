"""The queues and slots that paths travel in, and the launches that camera paths and photons have in common."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from skinny_core.render.accel import TRACING_THREADS, Tracer
from skinny_core.render.device_scene import Tables
from skinny_core.render.gpu.caches import Switch
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block
from skinny_core.render.gpu.programs import Kernel, RayKernel
from skinny_core.render.lights.emission_batch import EmissionBatch
from skinny_core.render.ray_flags import SceneRayFlags
from skinny_core.render.switches import linked_into
from skinny_core.render.textures.paging import Launch, Pager

_STATE = "integrator.state"


def ray_kernels(tracer: Tracer, switches: Mapping[str, Switch]) -> tuple[Kernel | RayKernel, Kernel | RayKernel]:
    return (
        tracer.kernel("integrator.trace", "trace_paths", "PathRays", **linked_into("trace", switches)),
        tracer.kernel("integrator.shadow", "trace_shadows", "ShadowRays", **linked_into("shadow", switches)),
    )


def graph_output_count(tables: Tables) -> int:
    return tables.graphs.output_count if tables.graphs else 0


class PathPool:
    """A subclass starts the paths and shades them."""

    def __init__(self, gpu: Gpu, tables: Tables, switches: Mapping[str, Switch], slots: int, is_preview: bool) -> None:
        """A preview does not wait for the tiles of textures. `_upload_params` must follow."""
        self._gpu = gpu
        self._slots = slots
        self._switches = switches
        self._graphs = tables.graphs and tables.graphs.kernel
        self._volumes = tables.volumes
        self.queues_dtype = gpu.dtype(_STATE, "Queues")
        self.queues = gpu.zeros(self.queues_dtype.itemsize)
        self._held: list[Block] = []
        self._side = 0
        self._shadows_queued = False
        self._paged = tables.paged
        self._pager = Pager(gpu, tables.tiles, slots, is_preview or tables.is_draft)
        has_late_emission = tables.emissive_graphs or "light" in tables.paged
        self._emission_batch = self._open_emission_batch(tables) if has_late_emission and not tables.is_draft else None
        self._pool_fields = {
            **self._slot_arrays(graph_output_count(tables)),
            "visibility": self._visibility(tables.ray_flags),
            "queues": self.queues,
            "field": gpu.upload(gpu.record(_STATE, "Field")),  # Unused, unless a subclass has another.
            "paging": self._pager.block,
            "emission_samples": self._emission_batch.samples if self._emission_batch else 0,
        }

        self._advance = gpu.kernel("integrator.generate", "advance")
        self._sort = gpu.kernel("integrator.sort", "sort_paths")
        self._trace, self._shadow = ray_kernels(tables.tracer, switches)
        if self._emission_batch:
            self._light_shadows = gpu.kernel("integrator.graph_emission", "light_shadows")
        if self._volumes:
            self._dim_shadows = self._dimming_kernel("dim_shadows")

    def _dimming_kernel(self, entry: str) -> Kernel:
        return self._gpu.kernel("integrator.volumes", entry, HAS_RAY_FLAGS=self._switches["HAS_RAY_FLAGS"])

    def _upload_params(self, fields: Mapping[str, Any]) -> None:
        """Those of `LaunchParams` that are not the pool's."""
        self._params = self._gpu.upload(self._gpu.record(_STATE, "LaunchParams", {**fields, **self._pool_fields}))

    def _queue_shadows(self) -> Iterator[None]:
        """They wait for `record_shadows`, unless they may need tiles."""
        self._shadows_queued = not (self._pager.may_wait and self._paged & {"light", "transmittance"})
        if not self._shadows_queued:
            yield from self._shadows(barrier=True)

    def record_shadows(self, barrier: bool = True) -> None:
        """Completes the last wave, which must be done before the film is resolved."""
        if self._shadows_queued:
            deque(self._shadows(barrier), 0)  # These do not wait.
            self._shadows_queued = False

    def _shadows(self, barrier: bool) -> Iterator[None]:
        gpu, paths, params = self._gpu, self._size("paths"), self._params
        if batch := self._emission_batch:
            yield from self._complete(lambda retried: batch.run_graphs(retried or paths), "light")
            kernel = self._light_shadows
            yield from self._complete(
                lambda n: gpu.launch(kernel, n or paths, params=params, batch=batch.block), "light"
            )
        if self._volumes:
            gpu.launch(self._dim_shadows, paths, params=params, volumes=self._volumes)
        yield from self._complete(partial(self._launch_shadows, barrier=barrier), "transmittance")

    def _complete(self, launch: Launch, *readers: str) -> Iterator[None]:
        """`readers` are those of `Tables.paged` that the kernel runs."""
        if self._paged.isdisjoint(readers):
            launch(None)
        else:
            yield from self._pager.complete(launch)

    def _launch_trace(self, retried: int | None) -> None:
        self._gpu.launch(self._trace, self._tracers("trace", retried), params=self._params, side=self._side)

    def _launch_shadows(self, retried: int | None, barrier: bool = True) -> None:
        self._gpu.launch(self._shadow, self._tracers("shadow", retried), barrier=barrier, params=self._params)

    def _launch_graphs(self, retried: int | None) -> None:
        threads = retried or self._size("paths")
        if self._graphs:
            self._gpu.launch(self._graphs, threads, params=self._params, side=self._side, batch=0)

    def _tracers(self, queue: str, retried: int | None) -> int | tuple[Block, int]:
        """The threads to launch. For a retry, it first winds the queue back."""
        if not retried:
            return self._size(queue)
        self._gpu.write(self.queues, np.zeros(1, np.uint32), self._size(f"{queue}_cursor")[1])
        return min(retried, TRACING_THREADS[self._gpu.hardware])

    def _open_emission_batch(self, tables: Tables) -> EmissionBatch:
        addresses = {name: tables.addresses[name] for name in ("objects", "materials")}
        addresses["paging"] = self._pager.block.address
        addresses["count"] = self.queues.address + self._size("shadow_rays")[1]
        return EmissionBatch(self._gpu, tables.emissive_graphs, self._slots, addresses)

    def _size_queues(self, all_slots: int) -> None:
        tracers = TRACING_THREADS[self._gpu.hardware]
        self._gpu.launch(
            self._advance, 1, queues=self.queues, side=self._side, all_slots=all_slots, most_tracers=tracers
        )

    def _size(self, launch: str) -> tuple[Block, int]:
        assert self.queues_dtype.fields
        return self.queues, self.queues_dtype.fields[launch][1]

    def _slot_arrays(self, graph_output_count: int) -> dict[str, int | list[int]]:
        """Fields of `LaunchParams`."""
        return {
            "rays": [self._per_slot("Ray"), self._per_slot("Ray")],
            "paths": [self._per_slot("Path"), self._per_slot("Path")],
            "hits": self._per_slot("Hit"),
            "order": self._per_slot("uint"),
            "shadow_rays": self._per_slot("ShadowRay"),
            "shadow_kinds": self._per_slot("ShadowKind"),
            "interiors": self._per_slot("Interior") if self._switches["HAS_GLASS"] else 0,
            "medium_stacks": self._per_slot("uint4") if self._switches["HAS_RARE_GLASS"] else 0,
            "indices": self._per_slot("float") if self._switches["HAS_GLASS"] else 0,
            "cutaways": self._per_slot("Cutaway") if self._switches["HAS_NON_OPAQUE"] else 0,
            "tissues": self._per_slot("Tissue") if self._switches["HAS_SKIN"] else 0,
            "graph_outputs": self._per_slot("float4", graph_output_count),
            "graph_output_count": graph_output_count,
        }

    def _visibility(self, flags: SceneRayFlags) -> np.ndarray:
        fields = flags._asdict()
        if flags.in_scene:
            for name, struct in ("paths", "PathVisibility"), ("shadows", "ShadowVisibility"):
                fields[name] = self._gpu.zeros(self._gpu.dtype(_STATE, struct).itemsize * self._slots)
                self._held.append(fields[name])
        if flags.has_catchers:
            fields["replays"] = self._per_slot("Replay")
        return self._gpu.record(_STATE, "Visibility", fields)

    def _per_slot(self, struct: str, count: int = 1) -> int:
        return self._array(struct, count * self._slots)

    def _array(self, struct: str, count: int) -> int:
        self._held.append(self._gpu.allocate(self._gpu.dtype(_STATE, struct).itemsize * count))
        return self._held[-1].address
