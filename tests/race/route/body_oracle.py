"""Confirms a racing line by placing the car's rectangle all along it, with no planner's code."""

import numpy as np
import shapely

from tests.race.route.oracle import ROUNDING_M, files_stretches, piece_space


def as_complex(points):
    return np.asarray(points) @ (1, 1j)


def bodies(points, car, shares=(0, 0.5, 1)):
    """Rectangles along each segment, and at each point halfway through its turn: (n, poses)."""
    places = as_complex(points)
    steps = np.roll(places, -1) - places
    centres = np.column_stack([places, *(places + share * steps for share in shares)])
    ways = np.column_stack([steps + np.roll(steps, 1), *[steps] * len(shares)])
    half = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
    half = half.real * car.length_m + 1j * half.imag * car.width_m
    corners = centres[..., None] + (ways / abs(ways))[..., None] * half
    return shapely.polygons(np.stack((corners.real, corners.imag), axis=-1))


def room_within(road, shapes):
    """The least distance from the shapes, which must all be on the road, to its edge."""
    shapely.prepare(road)
    assert shapely.covers(road, shapes).all()
    edge = road.boundary
    shapely.prepare(edge)
    near_m = 0.25
    while not (near := shapely.dwithin(edge, shapes, near_m)).any():
        near_m *= 2
    return shapely.distance(edge, shapes[near]).min()


def body_room_on_the_files_road(rows, line, car):
    points = np.array(line.points) - rows[0, :2]
    shapes = bodies(points, car)
    return min(
        room_within(road, shapes[own].ravel()) for road, own in files_stretches(rows, points)
    )


def body_room_on_the_pieces(track, line, car, shares=(0, 0.5, 1)):
    """Against each piece's polygon joined to its neighbours', so a bridge has two levels."""
    shapes, owners = (
        bodies(np.array(line.points) - track.origin, car, shares),
        np.array(line.pieces),
    )
    spaces = np.array([piece_space(piece) for piece in track.pieces])
    least_m = np.inf
    for piece in np.unique(owners):
        around = np.arange(piece - 2, piece + 3) % len(spaces)
        road = shapely.union_all(spaces[np.setdiff1d(around, track.pieces[piece].hidden)])
        least_m = min(least_m, room_within(road, shapes[owners == piece].ravel()))
    return least_m


def assert_fits(track, line, car):
    """Even spacing, the steering limit, the order of the pieces, and the body's room."""
    assert line.available, f"{line.place}: {line.reason}"
    steps = np.diff(as_complex([*line.points, line.points[0]]))
    assert np.ptp(abs(steps)) < 1e-4 * abs(steps).mean()
    assert abs(abs(steps).sum() - line.length_m) < 1e-4
    curvature = np.angle(steps / np.roll(steps, 1)) / abs(steps)
    assert abs(curvature).max() <= np.tan(car.steering_rad) / (car.front_axle_m + car.rear_axle_m)
    assert len(set(line.pieces)) == len(track.pieces)
    assert line.spare_m <= line.body_clearance_m
    assert line.body_clearance_m <= body_room_on_the_pieces(track, line, car) + ROUNDING_M


def windings(track, route):
    """How often a line goes round each obstacle. Lines in the same lanes have the same."""
    level = [piece for piece in track.pieces if piece.kind != "crossing"]
    rings = [ring for piece in level for ring in piece.obstacles]
    inside = [shapely.Polygon(ring).point_on_surface().coords[0] for ring in rings]
    seen = (
        as_complex(route.points) - as_complex(np.reshape(inside, (-1, 2)) + track.origin)[:, None]
    )
    turns = np.angle(np.roll(seen, -1, axis=1) / seen).sum(axis=1) / (2 * np.pi)
    return np.rint(turns).tolist()


def curvature_sum(points):
    steps = np.diff(as_complex([*points, points[0]]))
    before = np.roll(steps, 1)
    return (np.angle(steps / before) ** 2 / ((abs(steps) + abs(before)) / 2)).sum()


def five_metres_apart(points):
    places = as_complex([*points, points[0]])
    along = np.r_[0, np.cumsum(abs(np.diff(places)))]
    even = np.interp(np.linspace(0, along[-1], round(along[-1] / 5), endpoint=False), along, places)
    return np.column_stack((even.real, even.imag))
