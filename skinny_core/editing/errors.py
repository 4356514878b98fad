"""Why an edit was not made."""

from collections.abc import Iterator
from contextlib import contextmanager

from pxr import Tf

from skinny_core.scene.problems import SkinnyError, usd_message


class EditError(SkinnyError):
    """The edit was refused, and the stage is as it was."""


@contextmanager
def usd_errors(doing: str) -> Iterator[None]:
    """Turns USD's own complaints into an `EditError`."""
    try:
        yield
    except Tf.ErrorException as error:
        raise EditError(f"cannot {doing}: {usd_message(error)}") from None
