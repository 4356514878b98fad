"""Records the waves of kernels that trace one picture; integrator/state.slang describes them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from weakref import proxy

import numpy as np

from skinny_core.render.accel import TRACING_THREADS, Tracer
from skinny_core.render.cameras import DeviceCamera
from skinny_core.render.caustics.photons import PhotonPasses, order_photon_kernels
from skinny_core.render.device_scene import Tables
from skinny_core.render.film.film import Film
from skinny_core.render.film.labels import Labels
from skinny_core.render.film.observers import Occlusion, Wave
from skinny_core.render.film.passes import passes_among
from skinny_core.render.gpu.caches import Switch
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block
from skinny_core.render.gpu.programs import Kernel
from skinny_core.render.gpu.submits import Chore
from skinny_core.render.path_pool import PathPool, graph_output_count, ray_kernels
from skinny_core.render.switches import draft_switches, linked_into
from skinny_core.scene.settings import Settings
from skinny_core.scene.view import View

_STATE = "integrator.state"

_FIRST_CHECK = 8  # Waves for each pixel.


def order_shade(gpu: Gpu, view: View, of_scene: Mapping[str, Switch]) -> bool:
    """It takes longer to compile than all the other kernels together."""
    return order_shade_for(gpu, switches_of(of_scene, view))


def order_shade_for(gpu: Gpu, switches: Mapping[str, Switch]) -> bool:
    is_compiled = gpu.order_kernel("integrator.shade", "shade", **linked_into("shade", switches))
    if switches["HAS_RARE_LOBES"]:
        is_compiled &= gpu.order_kernel("integrator.walk", "step_walks", **linked_into("walk", switches))
    return order_photon_kernels(gpu, switches) and is_compiled


def has_shade(gpu: Gpu, view: View, of_scene: Mapping[str, Switch]) -> bool:
    return gpu.has_loaded("integrator.shade", "shade", **linked_into("shade", switches_of(of_scene, view)))


def kernel_loading(gpu: Gpu, view: View, tracer: Tracer, of_scene: Mapping[str, Switch]) -> Chore:
    """Loads the kernels that take the longest, unless that would mean waiting for a compiler."""
    switches = switches_of(of_scene, view)

    def load() -> None:
        # First, as lavapipe does its long work on a kernel at once, but then waits for the device to finish the rest.
        gpu.kernel("integrator.shade", "shade", **linked_into("shade", switches))
        ray_kernels(tracer, switches)

    is_compiled = order_shade(gpu, view, of_scene)
    tracer.order_kernel("integrator.trace", "trace_paths", **linked_into("trace", switches))
    tracer.order_kernel("integrator.shadow", "trace_shadows", **linked_into("shadow", switches))
    return load if is_compiled else None


def load_all_but_shade(gpu: Gpu, view: View, tables: Tables) -> None:
    """The other long ones, as work for the wait."""
    gpu.kernel("integrator.generate", "generate")
    gpu.kernel("integrator.sort", "sort_paths")
    ray_kernels(tables.tracer, switches_of(tables.switches, view))


def switches_of(of_scene: Mapping[str, Switch], view: View) -> dict[str, Switch]:
    return {**of_scene, "COUNTS_STEPS": "bvhCost" in view.aovs, "HAS_PASSES": bool(passes_among(view.aovs))}


def _of_settings(settings: Settings, film: Film) -> dict[str, float]:
    """Fields of `LaunchParams`. This is the way of a setting to the kernels."""
    return {
        "seed": settings.seed,
        "sample_bits": (film.samples - 1).bit_length(),
        "max_bounces": 0 if film.probes_only else settings.max_bounces,
        "max_transparency": settings.max_transparency,
        "caustics": settings.caustics,
        "clamp": settings.clamp or np.inf,
    }


class Wavefront(PathPool):
    def __init__(
        self,
        gpu: Gpu,
        tables: Tables,
        meters_per_unit: float,
        labels: Labels,
        view: View,
        settings: Settings,
        most_slots: int,
        is_preview: bool = False,
        field: Block | None = None,
    ) -> None:
        """`field` is path guiding's, which the caller holds."""
        self._camera = DeviceCamera(gpu, view, meters_per_unit)
        # The widest array of the slots is a path's, a replay's, or a graph's outputs.
        kept = "Replay" if tables.ray_flags.has_catchers else "Path"
        widest = max(gpu.dtype(_STATE, kept).itemsize, 16 * graph_output_count(tables))
        most_slots = min(most_slots, gpu.physical.largest_buffer // (2 * widest))  # A layout rounds its slots up.
        self.film = Film(gpu, view, self._camera, settings, labels, most_slots, tables.ray_flags.has_catchers)
        super().__init__(gpu, tables, switches_of(tables.switches, view), self.film.layout.slots, is_preview)
        self.waves = 0
        self.is_waiting = False
        """For tiles, in the middle of a wave. The film is then not fit to resolve."""
        self._next_check = max(_FIRST_CHECK * view.width * view.height // self.film.layout.slots, 1)
        # Through a proxy, as a cycle would hold the slots' memory until the collector came.
        self._steps = Wavefront._waves(proxy(self))

        fields = {
            **tables.addresses,
            **_of_settings(settings, self.film),
            "film": self.film.block,
            "passes": self.film.passes.block if self.film.passes else 0,
            "camera": self._camera.record,
            "millimetre": 1e-3 / meters_per_unit,
            "show_domes": view.show_domes and settings.show_domes and tables.has_dome,
            "has_motion": (tables.has_motion or len(view.camera.world_from_camera) > 1) and not view.is_frozen,
            "has_non_opaque": tables.switches["HAS_NON_OPAQUE"] or tables.switches["HAS_SHADOW_KINDS"],
        }
        self.photons = None
        if self._switches["HAS_PHOTONS"] and not tables.is_draft:
            self.photons = PhotonPasses(gpu, tables, self.film, fields, self.queues, is_preview)
            fields["photons"] = self.photons.block
        self._idle_words = -(-self._slots // 32)
        self._pool_fields |= {"idle_bits": gpu.zeros(4 * self._idle_words), "idle_slots": self._per_slot("uint")}
        if field:
            self._pool_fields |= {"field": field, "prospects": self._per_slot("Prospect")}
        occlusion = self.film.observers.get("occlusion")
        self._occlusion = occlusion if isinstance(occlusion, Occlusion) else None
        if self._occlusion:
            self._upload_params({**fields, "film": self._occlusion.film})
            self._occlusion_params = self._params
            _, self._occlusion_kernel = ray_kernels(
                tables.tracer, switches_of(tables.switches, replace(view, aovs=frozenset()))
            )
        self._upload_params(fields)

        self._generate = self._kernel("generate", "generate")
        self._list_idle = self._kernel("generate", "list_idle")
        if tables.is_draft:
            self._shade = gpu.kernel("integrator.draft", "draft", **draft_switches(self._switches))
        else:
            self._shade = self._kernel("shade", "shade")
        has_walks = self._switches["HAS_RARE_LOBES"] and not tables.is_draft
        self._step_walks = self._kernel("walk", "step_walks") if has_walks else None
        if self._volumes:
            self._cross_volumes = self._kernel("volumes", "cross_volumes")

    def record_waves(self, count: int) -> int:
        """Returns how many it has finished. It stops in a wave that waits for tiles, and again at that wave's end."""
        first, has_waited = self.waves, self.is_waiting
        while self.waves < first + count:
            self.is_waiting = not next(self._steps)
            if self.is_waiting or has_waited:
                break
        return self.waves - first

    def _waves(self) -> Iterator[bool | None]:
        """True at the end of each."""
        yield from self._pager.preload()
        while True:
            yield from self._wave()
            yield True

    def _wave(self) -> Iterator[None]:
        gpu = self._gpu
        all_slots = 0 if self.waves else self.film.layout.slots
        if all_slots:
            self._size_queues(all_slots)
        if self.photons:
            yield from self.photons.record_if_due(self.waves)
        gpu.launch(self._generate, self._size("generate"), params=self._params, side=self._side, all_slots=all_slots)
        # The last wave's shadow rays fill the gaps that this one's slowest rays leave.
        self.record_shadows(barrier=False)
        yield from self._complete(self._launch_trace, "cut_out")
        self._record_before_shading()
        wave = Wave(self._params, self._side, self._size("paths"))
        for observer in self.film.observers.values():
            observer.after_tracing(wave)
        if self._occlusion:
            self._occlusion.queue(wave, self.queues, TRACING_THREADS[gpu.hardware])
            yield from self._complete(self._launch_occlusion, "transmittance")
        if self._volumes:
            gpu.launch(self._cross_volumes, wave.threads, params=self._params, side=self._side, volumes=self._volumes)
            for observer in self.film.observers.values():
                observer.after_volumes(wave)
        if self._step_walks:
            gpu.launch(self._step_walks, wave.threads, params=self._params, side=self._side)
        gpu.launch(self._sort, self._size("sort"), params=self._params, side=self._side)
        yield from self._complete(self._launch_graphs, "graph")
        yield from self._complete(self._launch_shade, "surface", "light")
        gpu.launch(self._list_idle, self._idle_words, params=self._params, words=self._idle_words)
        self._side = 1 - self._side
        self._size_queues(0)
        yield from self._queue_shadows()
        self.waves += 1
        # By the count of waves and not by the clock, so that the picture does not depend on timing.
        if self.film.threshold and self.waves == self._next_check:
            self._next_check += (self.waves + 1) // 2
            self.record_shadows()
            self.film.stop_clean_tiles()

    def _record_before_shading(self) -> None:
        """For a subclass that watches the paths."""

    def _launch_occlusion(self, retried: int | None) -> None:
        self._gpu.launch(self._occlusion_kernel, self._tracers("shadow", retried), params=self._occlusion_params)

    def _launch_shade(self, retried: int | None) -> None:
        self._gpu.launch(self._shade, retried or self._size("shade"), params=self._params, side=self._side)

    def _kernel(self, module: str, entry: str) -> Kernel:
        return self._gpu.kernel(f"integrator.{module}", entry, **linked_into(module, self._switches))
