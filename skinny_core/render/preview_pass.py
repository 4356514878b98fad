"""Sizes the first picture after a change, so that the device makes it in the time of a frame."""

import math
from dataclasses import replace

from skinny_core.scene.settings import Settings
from skinny_core.scene.view import View

FULL_WAVES = 4
"""The first waves, whose time follows the number of paths. Few are left for the later ones."""

# By whether the device is a GPU, and whether the picture is denoised.
_SECONDS = {(True, False): 0.005, (True, True): 0.017, (False, False): 0.04, (False, True): 0.05}
# On a GPU, a pass gives way to the host's work to keep frames this short, but only down to a share of that work.
_FRAME_SECONDS = 0.03
_LEAST_SHARE_OF_OVERHEAD = 0.25
_OVERHEAD_SMOOTHING = 0.25
_FIRST_GUESS = {True: 2e-8, False: 5e-6}  # Seconds for a path, on the slow side.
_FEWEST_PATHS = 1 << 12  # Fewer show too little, however busy the machine is.
_MOST_SAMPLES = 16
_HYSTERESIS = 0.25  # In doublings of the paths. It keeps the resolution from flickering.
_FEWEST_WAVES, _MOST_WAVES = 6, 48
_UNFINISHED_SHARE = 0.01  # Paths that are cut short darken the picture.


class PreviewPass:
    def __init__(self, is_gpu: bool) -> None:
        self._is_gpu = is_gpu
        self._seconds_per_path = _FIRST_GUESS[is_gpu]
        self._halvings: int | None = None
        """Of one path for each pixel. Below 0, each has several."""
        self._planned_seconds = 0.0
        self._overhead = 0.0
        """The seconds of a frame that fewer paths would not save."""
        self.waves = 12

    def plan(self, view: View, settings: Settings, denoising_rate: float, most_paths: int) -> tuple[View, Settings]:
        seconds = _SECONDS[self._is_gpu, denoising_rate > 0]
        if self._is_gpu:
            seconds = min(seconds, max(_FRAME_SECONDS - self._overhead, _LEAST_SHARE_OF_OVERHEAD * self._overhead))
        rate = self._seconds_per_path + denoising_rate
        paths = max(seconds / rate, _FEWEST_PATHS)
        pixels = view.width * view.height
        needed = math.log2(pixels / paths)
        if self._halvings is None or not -1 - _HYSTERESIS < needed - self._halvings < _HYSTERESIS:
            self._halvings = math.ceil(needed)
        halvings = max(self._halvings, math.ceil(math.log2(pixels / most_paths)))
        scale = 2 ** (-max(halvings, 0) / 2)
        samples = min(1 << max(-halvings, 0), _MOST_SAMPLES, settings.samples)
        small = replace(view, width=math.ceil(view.width * scale), height=math.ceil(view.height * scale))
        self._planned_seconds = rate * small.width * small.height * samples
        # Scaling up would turn the wider filters' scattered samples into ragged edges.
        pixel_filter = "box" if halvings > 0 else settings.filter
        return small, replace(settings, samples=samples, filter=pixel_filter, noise_threshold=0.0, time_limit=0.0)

    def note_time(self, paths: int, of_full_waves: float, of_the_rest: float) -> None:
        """Much of the later waves' time is a fixed cost, which fewer paths would not save.

        A single slow pass, as when a driver compiles, only halves the paths.
        """
        seconds = of_full_waves + min(of_the_rest, of_full_waves / 2)
        self._seconds_per_path = min(seconds / paths, 2 * self._seconds_per_path)

    def note_frame(self, seconds: float) -> None:
        """From the start of the last pass to that of the next, with no wait for a change in between."""
        self._overhead += _OVERHEAD_SMOOTHING * (max(seconds - self._planned_seconds, 0) - self._overhead)

    def note_unfinished(self, share: float) -> None:
        more = self.waves // 2 if share > _UNFINISHED_SHARE else -1 if share < _UNFINISHED_SHARE / 4 else 0
        self.waves = min(max(self.waves + more, _FEWEST_WAVES), _MOST_WAVES)
