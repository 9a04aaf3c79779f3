"""Write a film recording as its frames are made."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.blackbox.writer import write_recording
from pilotlab.files import StrPath
from pilotlab.film.record.messages import (
    ARRAYS,
    FRAMES,
    MAX_ARRAY_BYTES,
    PRIORS,
    RULES_VERSION,
    WORLD,
    ArrayLayout,
    Bytes,
    Header,
    Seeds,
    frame_message,
)
from pilotlab.film.render import Frame
from pilotlab.film.scene import Scene
from pilotlab.film.scene_file import pack_scene
from pilotlab.film.schedule.priors import Prior
from pilotlab.film.schedule.settings import Schedule

_PART_BYTES = 4 * 2**20
_PART_PRIORS = 20_000


@contextmanager
def film_recorder(
    out: StrPath, scene: Scene, schedule: Schedule, priors: Sequence[Prior]
) -> Iterator[Callable[[Frame, bytes], None]]:
    """Yields a function that takes a frame and its PNG. Each frame is flushed at once."""
    table, arrays = pack_scene(scene)
    fits = sum(array.nbytes for array in arrays) <= MAX_ARRAY_BYTES
    arrays = [_portable(array) for array in arrays] if fits else []
    layouts = tuple(ArrayLayout(array.dtype.str, array.shape) for array in arrays)
    header = Header(scene=table, arrays=layouts if fits else None, schedule=schedule)
    with write_recording(
        out,
        world=WORLD,
        rules_version=RULES_VERSION,
        header=header,
        channels=[ARRAYS, PRIORS, FRAMES],
    ) as writer:
        for array in arrays:
            data = array.reshape(-1).view(np.uint8)
            for start in range(0, len(data), _PART_BYTES):
                writer.write(ARRAYS, 0.0, Bytes(data[start : start + _PART_BYTES].tobytes()))
        for start in range(0, len(priors), _PART_PRIORS):
            writer.write(PRIORS, 0.0, Seeds(tuple(priors[start : start + _PART_PRIORS])))

        def keep(frame: Frame, png: bytes) -> None:
            writer.write(FRAMES, frame.number / scene.film.fps, frame_message(frame, png))
            writer.flush()

        yield keep


def _portable(array: NDArray[Any]) -> NDArray[Any]:
    dtype = array.dtype if array.itemsize <= 8 else np.dtype(float)
    return np.ascontiguousarray(array, dtype.newbyteorder("<"))
