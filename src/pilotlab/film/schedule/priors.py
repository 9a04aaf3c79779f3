"""The scheduler's memory of slices of the film, and its file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert, parse_table, refuse_newer
from pilotlab.files.reading import read_text
from pilotlab.files.writing import write_bytes
from pilotlab.film.checks import MAX_SUBTILES
from pilotlab.film.tiling import Slice, Tiling

FORMAT = "pilotlab-priors"
FORMAT_VERSION = 1
MAX_FILE_BYTES = 96 * 2**20

Sum = Annotated[float, Meta(ge=0, le=1e12)]
Pixel = Annotated[int, Meta(ge=0)]


class Prior(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Sums over a slice's passes, in which each pass fades what came before."""

    y: Pixel
    height: Pixel
    x: Pixel
    width: Pixel
    rays: Sum
    hits: Sum
    no_candidate: Sum
    passes: Annotated[float, Meta(ge=1, le=1e12)]

    def __post_init__(self) -> None:
        if max(self.hits, self.no_candidate) > self.rays:
            raise ValueError("hits and no_candidate cannot be more than rays")


Slices = Annotated[tuple[Prior, ...], Meta(max_length=MAX_SUBTILES)]


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: Literal["pilotlab-priors"]
    version: Literal[1]
    slices: Slices


class Priors:
    """A run reads the slices that its film has, and puts them back as it ends."""

    def __init__(self, slices: Iterable[Prior] = ()) -> None:
        self.slices: dict[Slice, Prior] = {(p.y, p.height, p.x, p.width): p for p in slices}

    def table(self, tiling: Tiling) -> NDArray[np.float64]:
        """Rays, hits, no-candidate rays and passes for each subtile; zeros without a prior."""
        table = np.zeros((*tiling.shape, 4))
        for at in np.ndindex(tiling.shape if self.slices else (0, 0)):
            if prior := self.slices.get(tiling.slice_of(*at)):
                table[at] = prior.rays, prior.hits, prior.no_candidate, prior.passes
        return table

    def update(self, tiling: Tiling, table: NDArray[np.float64]) -> None:
        for band, subtile in np.argwhere(table[..., 3]).tolist():
            key = tiling.slice_of(band, subtile)
            self.slices.pop(key, None)  # so that the latest used come last
            self.slices[key] = Prior(*key, *table[band, subtile].tolist())


def load_priors(path: StrPath) -> Priors:
    text = read_text(Path(path), MAX_FILE_BYTES)
    try:
        table = parse_table(text, path, is_json=True)
    except InputError as error:
        raise InputError(f"is not a priors file ({error.cause})", path, error.place) from None
    if table.get("format") != FORMAT:
        raise InputError("is not a priors file", path)
    refuse_newer(table.get("version"), FORMAT_VERSION, "priors", path)
    return Priors(convert(table, _File, path).slices)


def save_priors(priors: Priors, path: StrPath) -> None:
    slices = tuple(priors.slices.values())[-MAX_SUBTILES:]
    write_bytes(Path(path), msgspec.json.encode(_File("pilotlab-priors", 1, slices)) + b"\n")
