import math

import numpy as np
import pytest
import shapely
from PIL import ImageColor

from pilotlab.race.lab.draw import CAR, RAY, SURFACES, Body, Painter, Viewport
from pilotlab.race.lab.draw_road import piece_areas, piece_levels
from pilotlab.race.track.load import load_track


def where(frame, colour, within=6):
    """The x and y of the centre of each pixel in that colour."""
    near = np.abs(frame.astype(int) - ImageColor.getrgb(colour)).max(axis=2) <= within
    return np.argwhere(near)[:, ::-1] + 0.5


@pytest.mark.parametrize("name", ["quarry", "glacier"])
def test_each_surface_is_painted_where_the_track_has_it(name):
    track = load_track(name)
    painter = Painter(track, (641, 479))
    frame, (x, y, scale) = painter.paint([]), painter.overview()
    assert (frame.shape, frame.dtype) == ((479, 641, 3), np.uint8)
    for surface in {piece.surface for piece in track.pieces}:
        pieces = zip(piece_areas(track), track.pieces, strict=True)
        area = shapely.union_all([area for area, piece in pieces if piece.surface == surface])
        places = (where(frame, SURFACES[surface], 0) - (320.5, 239.5)) / (scale, -scale) + (x, y)
        assert shapely.contains_xy(area, *places.T).all()
        assert 0.8 < len(places) / (area.area * scale**2) <= 1


def test_a_car_has_its_place_size_heading_and_rays():
    painter, camera = Painter(None, (300, 200), unit=2), Viewport(100, 50, 5)
    car = Body(105, 53, math.pi / 2, 6, 2, ray_ends=[(90, 45)])
    frame = painter.paint([car], camera)
    body = where(frame, CAR)
    assert (body.min(axis=0) + body.max(axis=0)) / 2 == pytest.approx([200, 70], abs=1)
    assert np.ptp(body, axis=0) == pytest.approx([20, 60], abs=4)
    assert where(frame, RAY).mean(axis=0) == pytest.approx([50, 150], abs=1)
    assert not len(where(painter.paint([], camera), CAR))  # the kept scenery is clean
    assert len(where(frame, CAR))  # and a frame is the caller's own


def test_a_car_under_a_bridge_is_dimmed_and_one_on_it_is_not():
    track = load_track("pretzel")
    areas = piece_areas(track)
    upper = piece_levels(track, areas).index(1)
    lower = max(track.pieces[upper].hidden, key=lambda i: (areas[i] & areas[upper]).area)
    crossing, painter = (areas[lower] & areas[upper]).centroid, Painter(track)
    below, above = (Body(crossing.x, crossing.y, 0, 4.7, 2, piece) for piece in (lower, upper))
    assert len(where(painter.paint([above], painter.follow(above)), CAR)) > 100
    frame = painter.paint([below], painter.follow(below))
    assert not len(where(frame, CAR))
    assert frame[240, 320, 2] > ImageColor.getrgb(SURFACES["asphalt"])[2] + 40
