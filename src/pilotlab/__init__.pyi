from . import film as film
from . import race as race
from . import shmup as shmup
from .blackbox.verification import Difference as Difference
from .blackbox.verification import Verification as Verification
from .core.errors import InputError as InputError
from .core.errors import UnavailableError as UnavailableError
from .core.video import save_video as save_video
from .inspector.launch import view as view
from .inspector.server import serving as serving
from .runs.demo import demo as demo
from .runs.film_sources import film_recording as film_recording
from .runs.onboard.scene import drive_scene as drive_scene
from .runs.recordings import export as export
from .runs.recordings import open as open
from .runs.recordings import verify as verify

__version__: str

__all__ = [
    "Difference",
    "InputError",
    "UnavailableError",
    "Verification",
    "demo",
    "drive_scene",
    "export",
    "film",
    "film_recording",
    "open",
    "race",
    "save_video",
    "serving",
    "shmup",
    "verify",
    "view",
]
