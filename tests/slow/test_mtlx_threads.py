import subprocess
import sys

from stages import ASSETS, needs_assets


@needs_assets
def test_documents_that_usd_opens_on_its_workers_crash_nothing():
    """One fresh process in five did, when a worker was the first to import MaterialX."""
    program = "import sys, skinny_core; from pxr import Usd; Usd.Stage.Open(sys.argv[1])"
    for _ in range(30):
        subprocess.run([sys.executable, "-c", program, ASSETS / "usd-wg/OpenChessSet/chess_set.usda"], check=True)
