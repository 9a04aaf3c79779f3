"""What a recording keeps of an emulator: its pictures, its buttons and a checksum of its memory."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from pilotlab.blackbox.reader import Recording
from pilotlab.core.errors import InputError
from pilotlab.shmup.play.messages import MAX_FRAMES, SCREENS, Emulated, ScreenMessage
from pilotlab.shmup.play.tables import LAST_BLOCK, pack, unpacker

_COMMAND = np.dtype("<u2")


class Screen(NamedTuple):
    picture: NDArray[np.uint8]  # rows of RGB
    ram_crc32: int


class ScreenPacker:
    """Pictures are one zstd stream from each checkpoint on, in which a frame costs its changes."""

    def __init__(self) -> None:
        self._stream = zstandard.ZstdCompressor().compressobj()

    def message(self, frame: int, screen: Screen, buttons: int) -> ScreenMessage:
        height, width, _ = screen.picture.shape
        packed = self._stream.compress(screen.picture.tobytes())
        packed += self._stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        return ScreenMessage(frame, buttons, screen.ram_crc32, width, height, packed)


class Screens:
    """Those of a recording, whose `checkpoints` are the frames at which a stream starts."""

    def __init__(self, file: Recording, checkpoints: Sequence[int], last_frame: int) -> None:
        self._name, self._starts = file.name, checkpoints
        frames = range(checkpoints[0], last_frame + 1)
        self._messages = file.read(SCREENS)[: len(frames)]
        if [message.frame for message in self._messages] != list(frames):
            raise InputError("lacks the game's picture of some frame", self._name)

    def buttons(self, frame: int) -> int:
        return self._messages[frame - self._starts[0]].buttons

    def since(self, first: int) -> Iterator[Screen]:
        """From that frame to the last."""
        places = [start - self._starts[0] for start in self._starts] + [len(self._messages)]
        for index in range(bisect_right(self._starts, first) - 1, len(self._starts)):
            stretch = self._messages[places[index] : places[index + 1]]
            stream = unpacker(b"".join(message.picture for message in stretch) + LAST_BLOCK)
            for message in stretch:
                picture = self._next_picture(stream, message)
                if message.frame >= first:
                    yield Screen(picture, message.ram_crc32)

    def _next_picture(self, stream: Any, message: ScreenMessage) -> NDArray[np.uint8]:
        try:
            pixels = np.frombuffer(stream.read(3 * message.width * message.height), np.uint8)
            return pixels.reshape(message.height, message.width, 3)
        except (zstandard.ZstdError, ValueError):
            cause = "the game's picture cannot be unpacked"
            raise InputError(cause, self._name, f"frame {message.frame}") from None


def pack_commands(commands: Sequence[int]) -> bytes:
    if len(commands) > MAX_FRAMES:
        raise InputError(f"an emulated game cannot be played on from past frame {MAX_FRAMES:,}")
    return pack(np.array(commands, _COMMAND).tobytes()) if commands else b""


def earlier_commands(info: Emulated) -> list[int]:
    """The pilot's commands before a recording's first frame."""
    try:
        data = unpacker(info.earlier).read(MAX_FRAMES * _COMMAND.itemsize)
        return list(np.frombuffer(data, _COMMAND).tolist())
    except (zstandard.ZstdError, ValueError):
        raise InputError("the inputs before its first frame cannot be unpacked") from None
