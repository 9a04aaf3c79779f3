"""The installed fonts that have the letters of a name in any script.

A letter that none has is drawn as a question mark.
"""

from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_FIRST_FAMILY = "DejaVu Sans"  # which comes with Matplotlib


@cache
def font_with(letter: str) -> FontEntry | None:
    if not letter.isprintable():
        return None
    return next((font for font in _fonts() if _has(font.fname, letter)), None)


def set_title(title: Text, text: str) -> None:
    """Put a user's text, as it is, into a figure's or an axes' title."""
    fonts = {letter: font_with(letter) for letter in text if not letter.isascii()}
    families = dict.fromkeys([_FIRST_FAMILY, *(font.name for font in fonts.values() if font)])
    shown = "".join(
        letter if letter == "\n" or fonts.get(letter, letter.isprintable()) else "?"
        for letter in text
    )
    title.set(text=shown, parse_math=False, fontfamily=list(families))


@cache
def _fonts() -> list[FontEntry]:
    """One plain face of each family, the likeliest first. A last resort has only placeholders."""
    faces = {
        font.name: font
        for font in font_manager.fontManager.ttflist[::-1]
        if (font.style, font.weight, font.stretch) == ("normal", 400, "normal")
        and not font.name.replace(" ", "").lstrip(".").startswith("LastResort")
    }
    names = sorted(faces, key=lambda name: (name != _FIRST_FAMILY, "Sans" not in name, name))
    return [faces[name] for name in names]


def _has(path: str, letter: str) -> bool:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # removed or damaged since Matplotlib listed it
        return False
    return font.scalable and font.get_char_index(ord(letter)) != 0
