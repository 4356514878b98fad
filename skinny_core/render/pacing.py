"""Feeds the device short submits, and collects their pictures without making the host wait."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np
import slangpy as spy

from skinny_core.render.film import Picture
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.stopwatch import Stopwatch
from skinny_core.render.wavefront import Wavefront
from skinny_core.scene.view import View

# A submit's length bounds the wait after an edit: short while edits are likely, longer as the picture ages.
_SHORTEST_SUBMIT = 0.008
_LONGEST_SUBMIT = 0.06
_MOST_WAVES = 32
# Each picture comes this much later in the render than the one before, as it must to look any different.
_PICTURE_SPACING = 1.1
_FIRST_PICTURE_WAIT = 0.03


@dataclass
class _Submit:
    stopwatch: Stopwatch
    status: spy.Buffer
    ticket: int = 0
    shot: int = 0
    waves: int = 0
    picture: Picture | None = None


class Pacer:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._flying: deque[_Submit] = deque()
        self._spare_submits: list[_Submit] = []
        self._spare_pictures: list[Picture] = []
        self._seconds_per_wave = _SHORTEST_SUBMIT
        self._first_wave_seconds = _SHORTEST_SUBMIT
        self._current: tuple[Wavefront, View] | None = None
        self._shot = 0
        self.picture: Picture | None = None
        """The last one finished, which may be of an earlier shot."""
        self.stop()

    @property
    def running(self) -> bool:
        return self._current is not None or self.converged

    @property
    def busy(self) -> bool:
        """Whether the device is still at work on a shot that has been stopped."""
        return any(submit.shot != self._shot for submit in self._flying)

    def stop(self) -> None:
        self._current = None
        self._shot += 1
        self._submits = 0
        self._traced = False
        self._next_picture = 0.0
        self.converged = False
        self.picture_is_current = False
        self.samples_done = 0.0

    def start(self, wavefront: Wavefront, view: View) -> None:
        self._current = (wavefront, view)
        self._start_time = time.perf_counter()
        self._seconds_per_wave = self._first_wave_seconds

    def feed(self, previews: bool) -> None:
        """Keeps one submit running and, once the first picture is out, another queued behind it."""
        if self._current is None:
            return
        if self._traced:
            if not any(submit.picture and submit.waves == 0 for submit in self._flying):
                self._submit(0, develop=True)
            return
        while len(self._flying) < (1 if previews and self._submits <= 1 else 2):
            age = time.perf_counter() - self._start_time
            budget = min(max(age / 4, _SHORTEST_SUBMIT), _LONGEST_SUBMIT) if previews else _LONGEST_SUBMIT
            develop = previews and age >= self._next_picture
            if develop:
                self._next_picture = age * _PICTURE_SPACING
            self._submit(min(max(int(budget / self._seconds_per_wave), 1), _MOST_WAVES), develop)

    def wait(self, first_picture_only: bool = False) -> None:
        """For the oldest submit; or briefly for a shot's first, so that the picture follows the pointer."""
        if self._flying and not (first_picture_only and self._submits > 1):
            self._gpu.wait(self._flying[0].ticket, _FIRST_PICTURE_WAIT if first_picture_only else None)

    def collect(self) -> bool:
        """Takes in the submits that have finished. True when one brought a picture."""
        pictured = False
        while self._flying and self._gpu.finished(self._flying[0].ticket):
            submit = self._flying.popleft()
            if submit.shot == self._shot:
                self._take_status(submit)
            if submit.picture:
                self.picture_is_current = submit.shot == self._shot
                self._spare_pictures += [self.picture] if self.picture else []
                self.picture, submit.picture, pictured = submit.picture, None, True
            self._spare_submits.append(submit)
        return pictured

    def _submit(self, waves: int, develop: bool) -> None:
        assert self._current
        gpu, (wavefront, view) = self._gpu, self._current
        spares = self._spare_submits
        submit = spares.pop() if spares else _Submit(Stopwatch(gpu), gpu.readback_buffer(wavefront.queues_dtype.itemsize))
        with submit.stopwatch.timing():
            for _ in range(waves):
                wavefront.record_wave()
        if develop:
            self._spare_pictures = [picture for picture in self._spare_pictures if picture.fits(view)]
            submit.picture = self._spare_pictures.pop() if self._spare_pictures else Picture(gpu, view)
            wavefront.record_shadows()
            wavefront.film.develop(submit.picture)
        gpu.fetch(submit.status, wavefront.queues)
        submit.ticket, submit.shot, submit.waves = gpu.submit(), self._shot, waves
        self._flying.append(submit)
        self._submits += 1

    def _take_status(self, submit: _Submit) -> None:
        if self._current is None:
            return
        wavefront, view = self._current
        queues = np.frombuffer(submit.status.to_numpy(), wavefront.queues_dtype)[0]
        if submit.waves:
            self._seconds_per_wave = max(submit.stopwatch.seconds / submit.waves, 1e-5)
            if not self.samples_done:
                self._first_wave_seconds = self._seconds_per_wave
        film = wavefront.film
        self.samples_done = int(queues["jobs_done"]) * film.samples / (film.jobs_per_pixel * view.width * view.height)
        self._traced = not queues["busy_slots"]
        if self._traced and submit.picture:
            self.converged, self._current = True, None
