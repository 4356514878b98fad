"""Feeds the device short submits, and collects their pictures without making the host wait."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import slangpy as spy

from skinny_core.render.film.film import Film
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.lock import device_lock
from skinny_core.render.gpu.stopwatch import Stopwatch
from skinny_core.render.guiding import Field, order_pilot_kernels
from skinny_core.render.job import RenderJob
from skinny_core.render.presenting import Presenter
from skinny_core.render.preview_pass import FULL_WAVES, PreviewPass
from skinny_core.render.wavefront import Wavefront
from skinny_core.scene.problems import Report

# Paths in flight: enough to fill a large GPU, and few enough that a wave on the CPU is soon over.
_MOST_SLOTS = {True: 1 << 22, False: 1 << 15}
# With nobody waiting for previews, longer waves waste less. Their memory takes a tenth of a second to get, so
# it must serve several paths.
_MOST_OFFLINE_SLOTS = {True: 1 << 24, False: 1 << 15}
_PATHS_AN_OFFLINE_SLOT = 8
# A slot takes about a sixth of this, which leaves the rest to the scene.
_MEMORY_FOR_A_SLOT = 2048
# A submit's length bounds the wait after an edit: short while edits are likely, longer as the picture ages.
_SHORTEST_SUBMIT = 0.008
_LONGEST_SUBMIT = 0.06
_LONGEST_PREVIEWED_SUBMIT = {True: 0.012, False: _LONGEST_SUBMIT}
_MOST_WAVES = 32
_LONGEST_WAIT = 0.04
# Changes that come closer together than this are a motion. After its preview pass the device waits for the next one.
_MOTION_GAP = 0.5
_PAUSE_IN_MOTION = {True: 0.05, False: 0.1}
# Each picture comes this much later in the render than the one before, as it must to look any different.
_PICTURE_SPACING = 1.1
_MOST_TIME_FOR_DENOISING = 0.25
# A path under way has not found all its light, so the film is too dark until each slot has ended several.
_PATHS_A_SLOT = 4


@dataclass
class _Submit:
    ticket: int
    wavefront: Wavefront
    stopwatch: Stopwatch
    status: spy.Buffer
    on_finish: Callable[[float, np.ndarray], None] | None
    """Given its seconds, and the `Queues` after it. None if it only waited for tiles, so that those say nothing."""


class Pacer:
    def __init__(self, gpu: Gpu, report: Report) -> None:
        self._gpu = gpu
        self._flying: deque[_Submit] = deque()
        self._spare_meters: list[tuple[Stopwatch, spy.Buffer]] = []
        self._preview = PreviewPass(gpu.hardware)
        self._last_preview = -math.inf
        self._is_in_motion = self._has_rested = False
        self._paused_until = 0.0
        # For each slot in a first wave. The guess is on the slow side, and holds until one is timed.
        self._seconds_per_slot = _LONGEST_SUBMIT / _MOST_SLOTS[gpu.hardware]
        self.presenter = Presenter(gpu, report)
        self.learned: Field | None = None
        """By the last pilot. It guides preview passes, and nothing that a final picture depends on."""

    def advance(self, job_of: Callable[[], RenderJob | None], job: RenderJob | None) -> bool:
        """`job` is None when the scene has changed; `job_of` is asked for a new one once the device is free."""
        presenter, before = self.presenter, self.presenter.pictures_made
        self._has_rested |= bool(job and job.pictured)
        if not job:
            presenter.drop()
            if self._wait_for_all() and not (job := job_of()):
                time.sleep(_LONGEST_WAIT)  # A host that asks again at once would take a core from the compiler.
        self._collect()
        may_preview = job and not (job.traced or presenter.is_busy or self._useful_step(job))
        if job and may_preview and (not job.pictured or job.sharpening.is_due()):
            self._preview_pass(job)
            if presenter.pictures_made == before:
                self._wait_for_all()  # So that the picture follows the pointer without a draw's delay.
        elif job and job.film is None and not job.pictured:
            self._wait_for_all()
        elif job and time.perf_counter() >= self._paused_until:
            self._feed(job, previews=True)
        if job and job.film is None and self._is_in_motion and presenter.pictures_made > before:
            self._paused_until = time.perf_counter() + _PAUSE_IN_MOTION[self._gpu.hardware]
        return presenter.pictures_made > before

    def work(self, job: RenderJob) -> None:
        """Waits for one more step, and makes no picture but the last."""
        self._feed(job, previews=False)
        if self._flying:
            self._gpu.wait(self._flying[0].ticket)
        else:
            self.presenter.wait(_LONGEST_SUBMIT)
        self._collect()

    def _most_slots(self, offline_paths: int = 0) -> int:
        gpu = self._gpu
        offline = min(offline_paths // _PATHS_AN_OFFLINE_SLOT, _MOST_OFFLINE_SLOTS[gpu.hardware])
        return min(max(offline, _MOST_SLOTS[gpu.hardware]), gpu.physical.fair_share // _MEMORY_FOR_A_SLOT)

    @device_lock()
    def _preview_pass(self, job: RenderJob) -> None:
        """Traces each of its paths to the end, with a slot of its own."""
        preview, now = self._preview, time.perf_counter()
        self._is_in_motion = now - self._last_preview < _MOTION_GAP
        if self._is_in_motion and not self._has_rested:
            preview.note_frame(now - self._last_preview)
        self._last_preview, self._has_rested = now, False
        most_paths = min(_MOST_SLOTS[True], self._gpu.physical.fair_share // _MEMORY_FOR_A_SLOT)
        view, settings = preview.plan(job.view, job.settings, self.presenter.denoising_rate, most_paths)
        job.preview_paths = paths = view.width * view.height * settings.samples
        job.sharpening.before_preview()
        wavefront = job.wavefront_of(view, settings, paths, True, self.learned.block if self.learned else None)

        times: list[float] = []

        def note_the_rest(_waves: int, seconds: float, queues: np.ndarray) -> None:
            preview.note_time(paths, times[0], seconds)
            preview.note_unfinished(queues["busy_slots"] / paths)
            self._seconds_per_slot = (self._seconds_per_slot * times[0] / (FULL_WAVES * paths)) ** 0.5

        self._submit(wavefront, FULL_WAVES, lambda _waves, seconds, _queues: times.append(seconds))
        self._submit(wavefront, preview.waves - FULL_WAVES, note_the_rest)
        wavefront.record_shadows()
        self.presenter.begin(job, wavefront.film)

    @device_lock()
    def _feed(self, job: RenderJob, previews: bool) -> None:
        """Keeps one submit running, and another queued behind it."""
        if previews and job.pilot_of and not order_pilot_kernels(self._gpu):
            return
        is_new = job.film is None
        if job.film is None or job.pilot_is_over:
            job.wavefront = self._next_wavefront(job, previews)
            job.film = job.wavefront.film
            job.seconds_per_wave = self._seconds_per_slot * job.film.layout.slots
        if job.traced and job.wavefront:
            job.wavefront.record_shadows()
            job.wavefront = None
        if not (wavefront := job.wavefront):
            if not (job.converged or self.presenter.is_busy):
                self.presenter.begin(job, job.film, final=True)
            return
        if previews and not wavefront.is_waiting:
            self._show_progress(job, wavefront)
        while len(self._flying) < 2:
            longest = _LONGEST_PREVIEWED_SUBMIT[self._gpu.hardware]
            budget = min(max(job.age / 4, _SHORTEST_SUBMIT), longest) if previews else _LONGEST_SUBMIT
            waves = min(max(int(budget / job.seconds_per_wave), 1), _MOST_WAVES)
            was_waiting = wavefront.is_waiting
            self._submit(wavefront, waves, partial(_take_status, job, job.film))
            if 0 < job.settings.time_limit <= job.seconds_traced:
                job.film.stop_sampled_slots()
            if was_waiting or wavefront.is_waiting or job.pilot_is_over:
                break
        if is_new:
            self.presenter.reserve_final(job.view)

    def _next_wavefront(self, job: RenderJob, previews: bool) -> Wavefront:
        """The pilot if there is to be one, and then the picture's own."""
        if job.pilot_of:
            job.pilot, job.pilot_of = job.pilot_of(), None
            return job.pilot
        pixels = job.view.width * job.view.height
        if job.pilot:
            self.learned = job.learned = None if job.pilot_gave_up else job.pilot.field
            job.preview_paths = max(job.preview_paths, int(job.samples_done * pixels) if job.shown_step else 0)
            job.pilot, job.samples_done, job.shown_step = None, 0.0, 0
        most_slots = self._most_slots(0 if previews else pixels * job.settings.samples)
        return job.wavefront_of(job.view, job.settings, most_slots, False, job.learned.block if job.learned else None)

    def _show_progress(self, job: RenderJob, wavefront: Wavefront) -> None:
        step = self._useful_step(job)
        is_due = job.age >= job.next_picture if step == 1 else step not in (0, job.shown_step)
        if is_due and not self.presenter.is_busy:
            denoising = self.presenter.denoising_rate * job.view.width * job.view.height / step**2
            job.next_picture = max(job.age * _PICTURE_SPACING, job.age + denoising / _MOST_TIME_FOR_DENOISING)
            job.shown_step = step
            wavefront.record_shadows()
            self.presenter.begin(job, wavefront.film, step)

    def _useful_step(self, job: RenderJob) -> int:
        """The film fills from coarse to fine. This is the distance between its sampled pixels, or 0 while the preview
        pass is the better picture."""
        pixels = job.view.width * job.view.height
        if not job.film or job.samples_done * pixels < _PATHS_A_SLOT * job.film.layout.slots:
            return 0
        # Slots differ in speed, so the average must be well ahead.
        step = 1 << max(math.ceil(math.log2(1.5 / job.samples_done) / 2), 0)
        is_better = (
            job.samples_done * pixels >= job.preview_paths if step == 1 else pixels / step**2 > job.preview_paths
        )
        return step if is_better else 0

    def _submit(self, wavefront: Wavefront, waves: int, on_finish: Callable[[int, float, np.ndarray], None]) -> None:
        """`on_finish` is first given the number of waves, which is less where they wait for tiles."""
        gpu = self._gpu
        if not self._spare_meters:
            self._spare_meters.append((Stopwatch(gpu), gpu.readback_buffer(wavefront.queues_dtype.itemsize)))
        stopwatch, status = self._spare_meters.pop()
        with stopwatch.timing():
            waves = wavefront.record_waves(waves)
        gpu.fetch(status, wavefront.queues)
        report = partial(on_finish, waves) if waves else None
        self._flying.append(_Submit(gpu.submit(), wavefront, stopwatch, status, report))

    def _wait_for_all(self) -> bool:
        """For a moment. True if nothing is under way."""
        deadline = time.perf_counter() + _LONGEST_WAIT
        while (self._flying or self.presenter.is_busy) and (left := deadline - time.perf_counter()) > 0:
            if self.presenter.is_busy:
                self.presenter.wait(left)
            else:
                self._gpu.wait(self._flying[-1].ticket, left)
            self._collect_submits()
        return not (self._flying or self.presenter.is_busy)

    def _collect(self) -> None:
        self._collect_submits()
        self.presenter.collect()

    @device_lock()
    def _collect_submits(self) -> None:
        while self._flying and self._gpu.finished(self._flying[0].ticket):
            submit = self._flying.popleft()
            if submit.on_finish:
                queues = np.frombuffer(submit.status.to_numpy(), submit.wavefront.queues_dtype)[0]
                if photons := submit.wavefront.photons:
                    photons.note_busy_slots(queues["busy_slots"])
                submit.on_finish(max(submit.stopwatch.seconds, 1e-5), queues)
            self._spare_meters.append((submit.stopwatch, submit.status))


def _take_status(job: RenderJob, film: Film, waves: int, seconds: float, queues: np.ndarray) -> None:
    job.seconds_traced += seconds
    if film is not job.film:  # The pilot's.
        return
    job.seconds_per_wave = seconds / waves
    job.samples_done = (
        int(queues["jobs_done"]) * film.samples / (film.jobs_per_pixel * job.view.width * job.view.height)
    )
    if job.pilot:
        job.pilot_gave_up = not queues["busy_slots"]
    else:
        job.traced = not queues["busy_slots"]
