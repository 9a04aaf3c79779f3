"""Skies and textures."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pilotlab.core.errors import InputError
from pilotlab.film.readers import reading
from pilotlab.film.scene import MAX_SKY_PIXELS

MAX_FILE_BYTES = 128 * 2**20
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "DDS", "TGA")


def read_picture(path: Path) -> NDArray[np.uint8]:
    with reading(path, "a picture", MAX_FILE_BYTES), Image.open(path, formats=FORMATS) as picture:
        return pixels_of(picture, path)


def pixels_of(picture: Image.Image, path: Path) -> NDArray[np.uint8]:
    if picture.width * picture.height > MAX_SKY_PIXELS:
        raise InputError(f"has more than the limit of {MAX_SKY_PIXELS:,} pixels in a picture", path)
    if picture.mode.startswith("I;16"):  # Pillow would clip it to white
        return np.repeat((np.array(picture) >> 8).astype(np.uint8)[..., None], 3, axis=2)
    return np.array(picture.convert("RGB"))
