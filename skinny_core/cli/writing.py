"""Renders one frame to its files."""

from pathlib import Path
from time import monotonic

from pxr import Usd

from skinny_core import products
from skinny_core.cli.progress import Progress
from skinny_core.cli.statistics import Written
from skinny_core.output import write_image
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.products import Product
from skinny_core.session import Session


def frame_files(session: Session, time: Usd.TimeCode, output: Path | None) -> dict[Path, Product]:
    """`output` alone, or without one the stage's products."""
    if output:
        return {output: session.main_product(time, output)}
    if files := session.stage_products(time):
        return files
    raise SkinnyError("the stage's render settings have no product to write: name a file, as in -o image.png")


def write_product(session: Session, time: Usd.TimeCode, path: Path, product: Product, progress: Progress) -> Written:
    renderer, start = session.renderer, monotonic()
    header = session.update(time, product)
    session.guard.check(path)
    header.check_for(path)
    renderer.commit()
    loaded = monotonic()
    progress.announce(f"Rendering {product.camera or 'a view of everything'} on {renderer.device_name}")
    images = products.finish(renderer, header, progress)
    rendered = monotonic()
    write_image(path, images, header)
    height, width = next(iter(images.values())).shape[:2]
    return Written(
        path=str(path),
        frame=None if time.IsDefault() else time.GetValue(),
        camera=product.camera,
        width=width,
        height=height,
        layers=list(images),
        samples=renderer.samples_done,
        load_seconds=loaded - start,
        render_seconds=rendered - loaded,
        write_seconds=monotonic() - rendered,
        device=renderer.device_name,
        device_bytes=renderer.memory_used,
        settings=renderer.settings,
    )
