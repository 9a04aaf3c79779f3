"""An emulated game's own picture in a video, to the left of the field."""

from typing import Any

import numpy as np
from PIL import Image

from pilotlab.shmup.play.messages import CHECKPOINT_FRAMES, Emulated
from pilotlab.shmup.play.recording import ShmupRecording

_GAP_SHARE = 0.02  # of the width that it takes


class GamePicture:
    _frame: int  # that of `_screen`

    def __init__(self, recording: ShmupRecording) -> None:
        assert isinstance(recording.header.game, Emulated)
        assert recording.screens
        self._aspect, self._screens = recording.header.game.aspect, recording.screens
        self._seek(recording.first_frame)

    def width_in(self, room_px: tuple[int, int], field: Any) -> int:
        """The pixels that it takes, if it is as high as the field and both fit the room."""
        own = self._aspect / (1 - _GAP_SHARE)
        return int(own * min(room_px[0] / (own + field[0] / field[1]), room_px[1]))

    def paste(self, rgba: Any, frame: int, left_px: int, taken_px: int) -> None:
        if not 0 <= frame - self._frame <= CHECKPOINT_FRAMES:
            self._seek(frame)
        while self._frame < frame:
            self._frame, self._screen = self._frame + 1, next(self._ahead)
        across = max(int(taken_px * (1 - _GAP_SHARE)), 1)
        down = max(int(across / self._aspect), 1)
        picture = Image.fromarray(self._screen.picture).resize((across, down), Image.Resampling.BOX)
        top = (len(rgba) - down) // 2
        rgba[top : top + down, left_px : left_px + across, :3] = np.asarray(picture)

    def _seek(self, frame: int) -> None:
        self._ahead = self._screens.since(frame)
        self._frame, self._screen = frame, next(self._ahead)
