"""What the two back ends have in common. Neither has a way to write memory, or to go back."""

from typing import Literal, NamedTuple, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

# A joypad's buttons, in libretro's order. The Atari 2600's one button is `b`.
Button = Literal["b", "y", "select", "start", "up", "down", "left", "right", "a", "x", "l", "r"]
BUTTON_BITS: dict[str, int] = {name: 1 << bit for bit, name in enumerate(get_args(Button))}


class Machine(NamedTuple):
    name: str  # of the emulator, with its version
    fps: float
    aspect: float  # the picture's width over its height, as a screen showed it
    exact_states: bool  # equal runs give equal bytes; a core's may hold its pointers


class Moment(NamedTuple):
    """The machine between two frames."""

    ram: bytes
    picture: NDArray[np.uint8]  # rows of RGB
    score: int | None = None  # this and `over` are the emulator's own verdict, if it has one
    over: bool = False


class Emulator(Protocol):
    rom: bytes

    def machine(self) -> Machine:
        """As it is now: a computer may change its screen's mode while it boots."""

    def step(self, buttons: int) -> Moment:
        """Play one frame with these buttons held."""

    def save_state(self) -> bytes:
        """In the emulator's own format; empty if it has none, or only a very large one."""

    def close(self) -> None: ...
