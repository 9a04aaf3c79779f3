"""What a film recording holds."""

import hashlib
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from pilotlab.blackbox.layout import Channel
from pilotlab.core.video import encode_png
from pilotlab.film.scene import MAX_SIDE_PX
from pilotlab.film.schedule.logs import ExecOrder, ExecSummary
from pilotlab.film.schedule.priors import Slices
from pilotlab.film.schedule.settings import Schedule

if TYPE_CHECKING:
    from pilotlab.film.render import Frame

WORLD = "film"
RECORDING_FILE = "film.mcap"  # in the folder of a render
RULES_VERSION = 2  # raise it with any change to what a scene's pictures or arrays come out as
RULE_CHANGES = (
    "The rules have changed since it was recorded: from version 2 on, a ray samples every cell"
    " of a grid, and a preview refines a coarse pass."
)
MAX_ARRAY_BYTES = 256 * 2**20  # a scene's arrays are left out if together they are larger
COUNT = np.dtype("<i4")


class ArrayLayout(msgspec.Struct, frozen=True):
    dtype: Annotated[str, Meta(pattern=r"^[<|][fiu][1248]$")]
    shape: Annotated[tuple[Annotated[int, Meta(ge=1)], ...], Meta(max_length=3)]


class Header(msgspec.Struct, frozen=True, kw_only=True):
    scene: dict[str, Any]  # as in a scene file, with each bulk array's place in `arrays`
    arrays: tuple[ArrayLayout, ...] | None  # None if they were too large to hold
    schedule: Schedule


class Bytes(msgspec.Struct, frozen=True):
    """The next part of the scene's arrays, which follow one another in C order."""

    data: bytes


class Seeds(msgspec.Struct, frozen=True):
    """Some of the priors that the run began with."""

    slices: Slices


class FrameMessage(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    png: bytes  # at the film's size
    counts: bytes  # COUNT [rays, hits or no-candidate rays][band][subtile]
    bands: Annotated[list[ExecOrder], Meta(max_length=MAX_SIDE_PX)]
    summary: ExecSummary
    hashes: dict[str, str]  # SHA-256 of each array
    samples: bytes = b""  # in a preview, a grey PNG: the rays in each traced pixel's colour


ARRAYS = Channel("/film/arrays", Bytes)
PRIORS = Channel("/film/priors", Seeds)
FRAMES = Channel("/film/frames", FrameMessage)


def frame_message(frame: "Frame", png: bytes) -> FrameMessage:
    named = frame.arrays._asdict()
    return FrameMessage(
        png=png,
        counts=np.array(frame.counts[:3], COUNT).tobytes(),
        bands=frame.bands,
        summary=frame.summary,
        hashes={name: hashlib.sha256(array.data).hexdigest() for name, array in named.items()},
        samples=b"" if frame.samples is None else encode_png(frame.samples),
    )
