"""A figure for a paper: pictures on the file's own axes, with a scale bar and colour bars."""

import io
import math
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from pilotlab.film.flow.placing import unit_for
from pilotlab.film.flow.shadow import Floats

_WIDTH_IN, _DOTS_PER_IN = 7.0, 300  # two columns of a journal
# Type 42 fonts, since many journals refuse Type 3.
_STYLE: Any = {"font.size": 8, "axes.titlesize": 9, "pdf.fonttype": 42, "axes.linewidth": 0.6}


class Panel(NamedTuple):
    title: str
    brightness: Floats
    label: str  # of the colour bar
    black: float  # what the two ends of the bar stand for
    white: float


def draw_figure(
    panels: list[Panel], extent_m: tuple[float, ...], names: tuple[str, str], title: str | None
) -> Figure:
    """`extent_m` is the pictures' left, right, bottom and top, and `names` are their axes'."""
    width_m, height_m = extent_m[1] - extent_m[0], extent_m[3] - extent_m[2]
    unit, metres = unit_for(max(width_m, height_m))
    columns = 1 if width_m > 1.7 * height_m else min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    panel_in = min((_WIDTH_IN / columns - 1.3) * height_m / width_m, 5.0)
    size_in = _WIDTH_IN, rows * (max(panel_in, 0.6) + 0.75) + 0.2 * bool(title)
    power = 10 ** math.floor(math.log10(width_m / 6))
    bar_m = max(power * lead for lead in (1, 2, 5) if power * lead <= width_m / 5.99)
    bar_unit, bar_metres = unit_for(bar_m)
    left, right, bottom, top = (side / metres for side in extent_m)
    with rc_context(_STYLE):
        figure = Figure(size_in, layout="compressed")
        for number, panel in enumerate(panels):
            axes = figure.add_subplot(rows, columns, number + 1)
            low, high = sorted((panel.black, panel.white))
            image = axes.imshow(
                panel.black + (panel.white - panel.black) * panel.brightness,
                "gray" if panel.black < panel.white else "gray_r",
                vmin=low,
                vmax=high,
                extent=(left, right, bottom, top),
                interpolation="bilinear" if max(panel.brightness.shape) < 600 else "antialiased",
            )
            axes.set(xlabel=f"{names[0]} ({unit})", ylabel=f"{names[1]} ({unit})")
            axes.set_title(f"({'abc'[number]}) {panel.title}", loc="left")
            figure.colorbar(image, ax=axes, label=panel.label, aspect=min(max(9 * panel_in, 6), 25))
            label = f"{bar_m / bar_metres:g} {bar_unit}"
            look = {"frameon": False, "color": "white", "size_vertical": (right - left) / 300}
            bar = AnchoredSizeBar(axes.transData, bar_m / metres, label, "upper right", 0.6, **look)
            for part in (*bar.size_bar.get_children(), *bar.txt_label.get_children()):
                part.set_path_effects([withStroke(linewidth=1.5, foreground="black")])
            axes.add_artist(bar)
        if title:
            figure.suptitle(title)
    return figure


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    """Without a date, so that the same figure gives the same file."""
    buffer, undated = io.BytesIO(), {"CreationDate": None} if suffix == "pdf" else None
    with rc_context(_STYLE):
        figure.savefig(
            buffer, format=suffix, dpi=_DOTS_PER_IN, bbox_inches="tight", metadata=undated
        )
    return buffer.getvalue()
