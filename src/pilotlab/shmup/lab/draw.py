"""Pictures of the shooter, as RGB arrays."""

import threading
from functools import lru_cache

from pilotlab.core.video import Frame
from pilotlab.shmup.play.picture.painter import Painter
from pilotlab.shmup.play.picture.scene import boxes, field_size
from pilotlab.shmup.rules.observation import Observation

_LONG_SIDE_PX = 640


def draw_observation(
    observation: Observation, scale: float | None = None, *, collision_boxes: bool = False
) -> Frame:
    """Draw a frame as an RGB array: at `scale` times its size, or else 640 on its long side."""
    width, height = field_size(observation)
    scale = scale or _LONG_SIDE_PX / max(width, height)
    size_px = max(round(width * scale), 1), max(round(height * scale), 1)
    painter = _painter(size_px, threading.get_ident())
    painter.paint(observation)
    if collision_boxes:
        painter.outline(boxes(observation))
    return painter.canvas.frame()


@lru_cache(2)
def _painter(size_px: tuple[int, int], thread: int) -> Painter:
    """It keeps the sky and the map of the last picture, and no two threads may share it."""
    return Painter(size_px)
