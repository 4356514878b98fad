"""Makes a job's pictures, one at a time: it resolves the film, has the colour denoised, and presents it."""

from concurrent import futures
from dataclasses import dataclass, field

from skinny_core.render.film.denoising import MARGIN, DenoiserFailed, DenoiserImages
from skinny_core.render.film.film import Film
from skinny_core.render.film.picture import DeviceViewTable, GatheredColor, Picture, gather_color
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.lock import device_lock
from skinny_core.render.job import Presentation, RenderJob
from skinny_core.scene.problems import Problem, Report
from skinny_core.scene.view import View

_MOST_SPARE_PIXELS = 4  # The denoiser's memory is kept while it is at most this many times too large.


@dataclass(eq=False)
class _Frame:
    """A picture under way."""

    job: RenderJob
    presentation: Presentation
    picture: Picture
    is_preview_pass: bool
    final: bool
    ticket: int = 0
    due: list[str] = field(default_factory=list)
    """The AOVs that wait for their turn in the denoiser."""
    noisy: GatheredColor | None = None
    """Until it has been denoised."""
    denoising: futures.Future[float | None] | None = None
    is_dropped: bool = False


class Presenter:
    def __init__(self, gpu: Gpu, report: Report) -> None:
        self._gpu = gpu
        self._report = report
        self._frame: _Frame | None = None
        self._spare: list[Picture] = []
        self._images: DenoiserImages | None = None
        self._may_denoise_previews = True
        self._view_table: DeviceViewTable | None = None
        self.picture: Picture | None = None
        """The last one finished, which may be of an earlier job."""
        self.pictured_view: View | None = None
        self.pictures_made = 0
        self.denoising_rate = 0.0
        """The seconds that a pixel of the last preview took."""

    @property
    def is_busy(self) -> bool:
        return self._frame is not None

    def reserve_final(self, view: View) -> None:
        """Early, so that memory does not run out once the samples have been taken."""
        picture = self._blank(view, is_half=False)  # It makes a new list.
        self._spare.append(picture)

    def begin(self, job: RenderJob, film: Film, step: int = 1, final: bool = False) -> None:
        """Of every `step`th pixel, once the commands so far have run."""
        presentation = job.presentation
        picture = self._blank(job.view, presentation.half_previews and not final)
        frame = _Frame(job, presentation, picture, film is not job.film, final)
        picture.resolve(film, presentation.exposure)
        frame.due = list(presentation.denoised_aovs if final else ()) or list(job.view.aovs & {"color"})
        kept, gains = job.denoised, presentation.gains
        if final and kept and presentation.denoised_aovs == (kept.aov,) and kept.gains == gains:
            self._present(frame, kept)
        elif frame.due and (images := self._denoiser_images(frame)):
            job.denoised = None  # Its memory is taken.
            frame.noisy = gather_color(self._gpu, film, job.view, step, images, frame.due.pop(0), gains)
        elif frame.due:
            self._present(frame, gather_color(self._gpu, film, job.view, step, None, gains=gains))
        frame.ticket, self._frame = self._gpu.submit(), frame

    def drop(self) -> None:
        """The picture under way is out of date. A preview pass is still the best that a moving view has."""
        if (frame := self._frame) and not frame.is_preview_pass:
            frame.is_dropped = True
            if frame.denoising and self._images:
                self._images.stop()

    def wait(self, timeout: float) -> None:
        """For the next step of the picture under way."""
        if frame := self._frame:
            if frame.denoising:
                futures.wait([frame.denoising], timeout)
            else:
                self._gpu.wait(frame.ticket, timeout)
            self.collect()

    @device_lock()
    def collect(self) -> None:
        frame = self._frame
        if not frame or not (frame.denoising.done() if frame.denoising else self._gpu.finished(frame.ticket)):
            return
        if frame.is_dropped:
            self._end(frame.picture)
        elif frame.noisy and frame.denoising:
            self._take_denoised(frame, frame.noisy, frame.denoising)
        elif frame.noisy and self._images:
            frame.denoising = self._images.denoise(frame.noisy.size, frame.final)
        else:
            self._end(self.picture)
            self.picture, self.pictured_view = frame.picture, frame.job.view
            self.pictures_made += 1
            if frame.presentation == frame.job.presentation:
                frame.job.pictured, frame.job.converged = True, frame.final

    def _take_denoised(self, frame: _Frame, color: GatheredColor, denoising: futures.Future[float | None]) -> None:
        try:
            seconds = denoising.result() or 0.0
        except DenoiserFailed as failure:
            self._end(frame.picture)
            self._give_up(frame, failure)
            return
        if frame.final:
            frame.job.denoised = color
        else:
            self.denoising_rate = seconds / (color.size[0] * color.size[1])
        self._present(frame, color)
        frame.noisy = frame.denoising = None
        if frame.due and (film := frame.job.film):
            aov, gains = frame.due.pop(0), frame.presentation.gains
            frame.noisy = gather_color(self._gpu, film, frame.job.view, 1, self._images, aov, gains)
        frame.ticket = self._gpu.submit()

    def _present(self, frame: _Frame, color: GatheredColor) -> None:
        # Denoising that is only for previews gives way little by little, so that the final picture is no jump.
        gives_way = not (frame.presentation.denoises_final or frame.is_preview_pass)
        if (table := frame.presentation.view_table) is not (self._view_table and self._view_table.table):
            self._view_table = DeviceViewTable(self._gpu, table) if table else None
        plain_share = frame.job.progress**2 if gives_way else 0.0
        frame.picture.present(color, frame.presentation.exposure, plain_share, self._view_table)

    def _denoiser_images(self, frame: _Frame) -> DenoiserImages | None:
        presentation, view = frame.presentation, frame.job.view
        pixels = (view.width + 2 * MARGIN) * (view.height + 2 * MARGIN)
        for_previews = presentation.denoises_previews and self._may_denoise_previews and not frame.final
        if not (presentation.denoises_final or for_previews):
            self.denoising_rate = 0.0
            return None
        if not (self._images and pixels <= self._images.pixels <= _MOST_SPARE_PIXELS * pixels):
            self._images = None
            try:
                self._images = DenoiserImages(self._gpu, pixels)
            except DenoiserFailed as failure:
                self._give_up(frame, failure)
        return self._images

    def _give_up(self, frame: _Frame, failure: DenoiserFailed) -> None:
        if frame.presentation.denoises_final:
            raise failure
        self._may_denoise_previews = False
        self._report(Problem("Open Image Denoise", f"it failed ({failure.cause}), so previews are not denoised"))

    def _end(self, spare: Picture | None) -> None:
        self._frame = None
        self._spare += [spare] if spare else []

    def _blank(self, view: View, is_half: bool) -> Picture:
        self._spare = [picture for picture in self._spare if picture.fits(view)]
        for picture in self._spare:
            if picture.is_half == is_half:
                self._spare.remove(picture)
                return picture
        return Picture(self._gpu, view, is_half)
