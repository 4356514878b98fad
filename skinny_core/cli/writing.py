"""Renders and writes a run's files, here or on a worker."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from time import monotonic

from skinny_core.app import products
from skinny_core.app.jobs import Job, begin, refuse_losses
from skinny_core.app.remarks import remark_on_picture
from skinny_core.app.session import Session
from skinny_core.cli.progress import Progress, say
from skinny_core.cli.statistics import Written
from skinny_core.output import write_image


def write_here(
    session: Session,
    jobs: Sequence[Job],
    done: Callable[[Written], None],
    stop_if_signalled: Callable[[], None],
    prints_progress: bool = False,
) -> None:
    """Each file is encoded and written, and `done` is told, while the next one renders."""
    writing: Future[None] | None = None
    seconds_each = None

    def finish(write: Callable[[], Written]) -> None:
        done(write())

    with ThreadPoolExecutor(1) as thread:
        for number, job in enumerate(jobs, 1):
            progress = Progress(number, len(jobs), seconds_each, prints_progress)
            if number == 1:
                progress.announce(f"Rendering {job.product.camera or 'the default view'} on {session.device_name}")
            write = render_job(session, job, progress)
            if number == 1 and (remark := remark_on_picture(session.renderer)):
                say(f"skinny: note: {remark}")
            if writing:
                writing.result()
                seconds_each = progress.seconds
            stop_if_signalled()
            writing = thread.submit(finish, write)
        if writing:
            writing.result()


def render_job(session: Session, job: Job, progress: Callable[[float], None]) -> Callable[[], Written]:
    """Returns what writes the file, which needs the session no more."""
    renderer, start = session.renderer, monotonic()
    begin(session, job)
    header = session.update(job.time, job.product)
    refuse_losses(session, job)
    session.guard.check(job.path)
    header.check_for(job.path)
    renderer.commit()
    loaded = monotonic()
    images = products.finish(session.engine, header, progress)
    refuse_losses(session, job)
    height, width = next(iter(images.values())).shape[:2]
    facts = Written(
        path=str(job.path),
        frame=job.frame,
        camera=job.product.camera,
        width=width,
        height=height,
        layers=list(images),
        samples=renderer.samples_done,
        load_seconds=loaded - start,
        render_seconds=monotonic() - loaded,
        write_seconds=0,
        device=renderer.device_name,
        device_bytes=renderer.memory_used,
        settings=renderer.settings,
    )

    def write() -> Written:
        start = monotonic()
        write_image(job.path, images, header)
        return replace(facts, write_seconds=monotonic() - start)

    return write
