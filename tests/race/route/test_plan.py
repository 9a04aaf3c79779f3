import math
import tracemalloc

import numpy as np
import pytest
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.race.route import plan, search
from pilotlab.race.route.plan import plan_route
from pilotlab.race.track.layout import Tile
from pilotlab.race.track.load import load_track
from tests.race.route.examples import STRAIGHT, blocked, oval
from tests.race.route.oracle import assert_confirmed, sharpest_turn_deg


def confirmed(track, **options):
    route = plan_route(track, **options)
    assert_confirmed(track, route)
    return route


def refused(track, **options):
    route = plan_route(track, **options)
    assert (route.available, route.points, route.pieces) == (False, (), ())
    assert route.length_m is route.clearance_m is None
    return route


def y_on_first_straight(route, x_m):
    x, y = np.array([point for point in route.points if point[1] < 24 and point[0] >= 0]).T
    return np.interp(x_m, np.sort(x), y[np.argsort(x)])


def test_an_oval_is_driven_down_its_middle_through_every_gates_midpoint():
    route = confirmed(oval(STRAIGHT, STRAIGHT))
    radius_m = (route.length_m - 4 * 32) / (2 * math.pi)
    assert radius_m == pytest.approx(16, abs=route.cell_m)
    assert route.clearance_m > 6.6
    changes = [p for i, p in enumerate(route.points) if route.pieces[i] != route.pieces[i - 1]]
    assert changes == [
        (0, 16),
        (32, 16),
        (64, 16),
        (80, 32),
        (64, 48),
        (32, 48),
        (0, 48),
        (-16, 32),
    ]


def test_planning_repeats_exactly():
    one, other = (replace(plan_route(load_track("quarry")), plan_cpu_s=0) for _ in range(2))
    assert one == other


@pytest.mark.parametrize(
    "start", [(0, 12), (0.003, 20), (0.1, 13.3), (12.345, 22), (32, 16), (32, 11)]
)
def test_the_start_is_never_moved(start):
    assert confirmed(oval(STRAIGHT, STRAIGHT, start=start)).points[0] == start


def test_the_line_eases_towards_a_start_at_the_roadside():
    assert sharpest_turn_deg(confirmed(oval(STRAIGHT, STRAIGHT, start=(16, 12)))) < 20


@pytest.mark.parametrize("side", [1, -1])
def test_the_wide_lane_is_taken_unless_it_ends_two_pieces_later(side):
    def lanes(*boxes):
        return blocked(*[(a, side * b, c, side * d) for a, b, c, d in boxes])

    fork, join = lanes((0, 3, 16, 3.1)), lanes((-16, 3, 0, 3.1))
    # A slit too narrow to drive through keeps each piece's free space in one part.
    divided = lanes((-16, 3, -0.2, 3.1), (0.2, 3, 16, 3.1))
    dead_end = lanes((-16, 3, 0, 3.1), (-1, -6.5, 0, 3))
    wide = confirmed(oval(STRAIGHT, fork, divided, join))
    narrow = confirmed(oval(STRAIGHT, fork, divided, dead_end))
    for gate_x in (64, 96):
        assert side * (y_on_first_straight(wide, gate_x) - 16) == pytest.approx(-2, abs=0.13)
        assert side * (y_on_first_straight(narrow, gate_x) - 16) == pytest.approx(5.05, abs=0.13)


@pytest.mark.parametrize("cell_m", [0.25, 1.5])
def test_a_divider_far_thinner_than_a_cell_is_not_crossed(cell_m):
    hair = 1 / 512
    track = oval(
        STRAIGHT, blocked((-10, 0, 16, hair), (0, -6.5, hair, 0)), blocked((-16, 0, 8, hair))
    )
    route = confirmed(track, cell_m=cell_m)
    assert y_on_first_straight(route, [40, 48, 64, 80]).min() > 18


def test_an_edge_with_no_square_beyond_it_is_a_wall():
    route = confirmed(oval(STRAIGHT, Tile("custom", obstacles=(((-5, -13), (5, -13), (0, 16)),))))
    assert y_on_first_straight(route, 48) == pytest.approx(1.5, abs=0.2)


def test_a_smaller_cell_finds_a_tighter_gap():
    track = oval(STRAIGHT, blocked((0, -7, 1, 4.75)))
    route = refused(track)
    assert "found no way through piece 1" in route.reason
    assert (route.place, route.place_xy) == ("piece 1 (straight), at (32.00, 16.00)", (32, 16))
    assert route.expanded_nodes > 0
    assert 1 < confirmed(track, cell_m=0.08).clearance_m <= 1.125


@pytest.mark.parametrize("seed", range(30))
def test_scattered_posts_give_a_route_or_a_reason_but_never_a_failed_certificate(seed):
    random = np.random.default_rng(seed)
    posts = random.uniform((-15, -5), (15, 5), (2, 7, 2)).tolist()
    tiles = [Tile("straight", posts=tuple(map(tuple, some))) for some in posts]
    track, margin_m = oval(STRAIGHT, *tiles), random.uniform(0.6, 2.2)
    route = plan_route(track, margin_m=margin_m, cell_m=margin_m * random.choice([0.25, 0.6]))
    if route.available:
        assert_confirmed(track, route)
    else:
        assert "found no way" in route.reason or "do not connect" in route.reason


@pytest.mark.parametrize(("start", "margin_m"), [((5, 22.01), 1), ((5, 16), 1e308)])
def test_a_start_too_near_a_wall(start, margin_m):
    route = refused(oval(STRAIGHT, start=start), margin_m=margin_m)
    assert "the start is too near a wall" in route.reason
    assert (route.place_xy, route.expanded_nodes) == (start, 0)


def test_a_start_too_near_the_previous_pieces_wall():
    track = oval(STRAIGHT, start=(0.25, 16))
    last = replace(track.pieces[-1], walls=(*track.pieces[-1].walls, (-16.5, -17, -16.5, -15)))
    assert "0.75 m from it" in refused(replace(track, pieces=(*track.pieces[:-1], last))).reason


def test_pieces_that_do_not_connect():
    narrow = oval(blocked((15, -7, 16, 0)), blocked((-16, 1.5, -15, 7)))
    route = refused(narrow)
    assert "pieces 0 and 1 do not connect: no lane" in route.reason
    assert route.place_xy == (32, 16.75)

    whole = oval(STRAIGHT, STRAIGHT, STRAIGHT)
    gap = replace(whole, pieces=whole.pieces[:1] + whole.pieces[2:])
    assert refused(gap).reason == "pieces 0 and 1 do not connect"


def test_a_line_that_fails_its_certificate_is_not_offered(monkeypatch):
    monkeypatch.setattr(plan, "smooth_lap", lambda legs, *_: [leg.points[[0, -1]] for leg in legs])
    route = refused(oval(STRAIGHT, Tile("posts")))
    assert "the certificate failed: segment 1 comes within" in route.reason
    assert route.place.startswith("piece 1 (posts)")


def test_the_limit_on_pieces():
    track = oval(STRAIGHT)
    route = refused(replace(track, pieces=track.pieces * 43))
    assert route.reason == "the track has 258 pieces; the limit is 256 pieces"
    assert (route.place, route.place_xy) == ("the whole track", None)


@pytest.mark.parametrize("options", [{"cell_m": 0.005}, {"cell_m": 1e-300}, {"margin_m": 5e-324}])
def test_tiny_cells_are_refused_before_any_raster(options):
    track = oval(STRAIGHT)
    tracemalloc.start()
    try:
        route = refused(track, **options)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "limit of 6,000,000 node expansions" in route.reason
    assert route.expanded_nodes == 0
    assert peak_bytes < 4 * 2**20  # one raster would take over 100 MB


def test_the_search_stops_exactly_at_the_limit_on_expansions(monkeypatch):
    track = oval(STRAIGHT)
    needed = plan_route(track).expanded_nodes
    monkeypatch.setattr(search, "MAX_EXPANSIONS", needed)
    assert plan_route(track).available
    monkeypatch.setattr(search, "MAX_EXPANSIONS", needed - 1)
    route = refused(track)
    assert f"limit of {needed - 1:,} node expansions" in route.reason
    assert route.expanded_nodes == needed - 1


def test_the_limit_on_points_coarsens_the_line_and_then_refuses_it():
    slalom = blocked((-13, -7, -12, 3), (-5, -3, -4, 7), (4, -7, 5, 3), (12, -3, 13, 7))

    def track(tiles):
        return oval(STRAIGHT, *[slalom] * tiles, back=slalom)

    assert len(confirmed(track(16)).points) > 1500
    assert "the limit is 2,048 output points" in refused(track(64)).reason


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf])
@pytest.mark.parametrize("name", ["margin", "cell"])
def test_sizes_must_be_positive_numbers(name, value):
    with pytest.raises(InputError, match=f"{name}: must be a number of metres above 0"):
        plan_route(oval(STRAIGHT), **{f"{name}_m": value})
