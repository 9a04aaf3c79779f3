"""Follow one ray to its end: straight between fields, in steps inside them, bent at their edges."""

import math
from typing import NamedTuple

from pilotlab.film.trace.curve import Curve, point_at, sag_bound
from pilotlab.film.trace.fields import BLACK_HOLE, MIXED, Medium, lone_field, sample
from pilotlab.film.trace.geometry import (
    NOTHING,
    UNKNOWN,
    Geometry,
    first_hit,
    first_hit_on_curve,
    first_hit_seen,
    is_near,
)
from pilotlab.film.trace.integrator import State, advance, at_true_speed, curve_of, part_way
from pilotlab.film.trace.regions import (
    NEVER,
    containing,
    crossing,
    next_edge,
    outside,
    span,
)
from pilotlab.film.trace.vectors import (
    FAR,
    Table,
    Vec,
    along,
    clamp,
    dot,
    least,
    most,
    scale,
    sub,
    unit,
    vec,
)
from pilotlab.kernel.jit import step

HIT, ESCAPED, CAPTURED, OUT_OF_STEPS, BAD_INDEX, AT_EDGE = range(6)
_NEAR_END = 0.02  # of a step; one that meets an edge elsewhere may be retaken, to end just past it
_JUST_PAST = 1.0 + 0.25 * _NEAR_END
_SEAMLESS = 1e-14  # a jump in the index that is only rounding
_GRAZING = 0.3  # the cosine of the angle of incidence


class Ray(NamedTuple):
    status: int
    met: int  # the shape that was hit, or the field whose edge was reached
    position: Vec
    velocity: Vec
    optical_path: float
    length: float
    steps: int
    has_candidate: bool


@step
def _controls(fields: Table, inside: int, state: State) -> tuple[float, float, float]:
    """The longest step, the error allowed and the sag allowed here. No step: the ray is lost."""
    longest = allowance = flat = FAR
    for index in range(len(fields) - 1):
        if inside >> index & 1:
            field = fields[index]
            reach = field.stride
            if field.growth:
                offset = sub(state.position, vec(field.center))
                r = math.sqrt(dot(offset, offset))
                reach = most(reach, field.growth * r)
                # Well inside the photon sphere, from which no ray that falls comes back.
                if field.kind == BLACK_HOLE and r < field.size:
                    reach = 0.0
            elif field.flatness:
                climb = abs(dot(state.velocity, vec(field.axis))) / state.local.n
                reach /= most(climb, field.flatness)
            elif field.is_box:
                (x, y, z), per_length = state.velocity, vec(field.per_length)
                cells = (x * per_length[0], y * per_length[1], z * per_length[2])
                reach *= state.local.n / math.sqrt(dot(cells, cells))
                left = span(field, state.position, state.velocity)[1] * state.local.n
                reach = clamp(_JUST_PAST * left, 0.1 * reach, reach)
            longest = least(longest, reach)
            allowance, flat = least(allowance, field.allowance), least(flat, field.sag)
    return longest / state.local.n, allowance, flat


@step
def resize(load: float) -> float:
    """The next step over this one, from the square of the error over the error allowed."""
    if load < 1e-6:  # as for most steps in a gas; the next need not wait for the roots
        return 4.0
    # The eighth root stands in for the tenth, at a fraction of the cost.
    return clamp(0.85 / math.sqrt(math.sqrt(math.sqrt(load))), 0.2, 4.0)


@step
def _side(fields: Table, inside: int, index: int) -> float:
    return 1.0 if inside >> index & 1 or index == len(fields) - 1 else -1.0


@step
def _edges_within(fields: Table, inside: int) -> int:
    """A bit for each edge that a ray can reach first, from inside these fields."""
    edges = -1
    for index in range(len(fields) - 1):
        if inside >> index & 1:
            edges &= fields[index].meets
    return edges


@step
def _edges_near(fields: Table, inside: int, edges: int, start: State, end: State) -> int:
    """A bit for each edge that a step has crossed, or has come towards and turned from."""
    near = 0
    for index in range(len(fields)):
        if not edges >> index & 1:
            continue
        side = _side(fields, inside, index)
        excess, normal = outside(fields[index], end.position)
        if side * excess > 0.0 or (
            side * dot(normal, end.velocity) < 0.0
            and side * dot(outside(fields[index], start.position)[1], start.velocity) > 0.0
        ):
            near |= 1 << index
    return near


@step
def _first_edge(
    fields: Table, inside: int, near: int, curve: Curve, end: tuple[Vec, Vec]
) -> tuple[float, int]:
    share, edge = NEVER, NOTHING
    for index in range(len(fields)):
        if near >> index & 1:
            found = crossing(fields[index], _side(fields, inside, index), curve, end)
            if found < share:
                share, edge = found, index
    return share, edge


@step
def _care(fields: Table, ray: Ray) -> float:
    """A ray that grazes into a ball will graze out, where an error in its path counts for more."""
    if ray.met == NOTHING or fields[ray.met].is_box or fields[ray.met].top < FAR:
        return 1.0
    cosine = dot(outside(fields[ray.met], ray.position)[1], unit(ray.velocity))
    return 1.0 if abs(cosine) > _GRAZING else most(abs(cosine) / _GRAZING, 1e-3)


@step
def _bend(
    medium: Medium, geometry: Geometry, inside: int, lone: int, ray: Ray, max_steps: int
) -> Ray:
    """Step through one set of fields, until the ray ends or reaches an edge."""
    care, edges = _care(medium.fields, ray), _edges_within(medium.fields, inside)
    local = sample(medium, inside, lone, ray.position)
    state = State(ray.position, ray.velocity, local, ray.optical_path, ray.length)
    status, steps, has_candidate = OUT_OF_STEPS, ray.steps, ray.has_candidate
    h = longest = allowance = flat = FAR
    while steps < max_steps:
        if lone < 0 or steps == ray.steps:  # a quadratic is alike throughout
            longest, allowance, flat = _controls(medium.fields, inside, state)
            if not longest > 0.0:
                status = CAPTURED if state.local.n > 0.0 else BAD_INDEX
                break
        steps, h = steps + 1, least(h, longest)
        end, error_square = advance(medium, inside, lone, state, h)
        allowed_square = (care * allowance) ** 2 * state.local.square
        if not error_square <= allowed_square:
            h *= resize(error_square / allowed_square)
            continue
        near = _edges_near(medium.fields, inside, edges, state, end)
        if near or len(geometry.shapes):
            curve = curve_of(state, end, h)
            tip = (end.position, scale(h, end.velocity))
            share, met = _first_edge(medium.fields, inside, near, curve, tip)
            # The curve is least exact in its middle, and a grid is not smooth past its faces.
            if _NEAR_END < share < 1.0 - _NEAR_END and (care < 1.0 or medium.fields[met].is_box):
                h *= share * _JUST_PAST
                continue
            position, ending = end.position, AT_EDGE
            if met != NOTHING:
                position = point_at(curve, share)
            if len(geometry.shapes):
                sag = sag_bound(curve)
                if not has_candidate:
                    has_candidate = is_near(
                        geometry, geometry.object_root, state.position, position, sag
                    )
                if has_candidate:
                    # A little past an edge, so that a surface which lies on it is hit.
                    stop = least(share + 1e-7, 1.0)
                    stop, shape, spot = first_hit_on_curve(geometry, curve, stop, sag, flat)
                    if shape != NOTHING:
                        share, met, position, ending = stop, shape, spot, HIT
            if met != NOTHING:
                velocity, optical_path, length = part_way(
                    medium, inside, lone, state, curve, h, share
                )
                return Ray(
                    ending, met, position, velocity, optical_path, length, steps, has_candidate
                )
        state = end if lone >= 0 else at_true_speed(end)
        if h < longest or lone < 0:
            h *= resize(error_square / allowed_square)
    position, velocity, _, optical_path, length = state
    return Ray(status, NOTHING, position, velocity, optical_path, length, steps, has_candidate)


@step
def _fly(medium: Medium, geometry: Geometry, ray: Ray, seen: tuple[float, int]) -> Ray:
    """Go straight through the ambient medium, to a surface or an edge."""
    way = unit(ray.velocity)
    distance, met = next_edge(medium.fields, ray.met, ray.position, way)
    status, has_candidate = AT_EDGE, ray.has_candidate
    if len(geometry.shapes):
        if ray.steps or seen[1] == UNKNOWN:
            t, shape = first_hit(geometry, ray.position, way, distance)
        else:
            t, shape = first_hit_seen(seen, distance)
        if shape != NOTHING:
            status, distance, met, has_candidate = HIT, t, shape, True
    position = along(ray.position, distance, way)
    if len(geometry.shapes) and not has_candidate:
        has_candidate = is_near(geometry, geometry.object_root, ray.position, position, 0.0)
    optical_path, length = ray.optical_path + medium.ambient * distance, ray.length + distance
    velocity = scale(medium.ambient, way)
    return Ray(status, met, position, velocity, optical_path, length, ray.steps + 1, has_candidate)


@step
def _index(medium: Medium, inside: int, point: Vec) -> float:
    return sample(medium, inside, lone_field(medium, inside), point).n if inside else medium.ambient


@step
def _refract(medium: Medium, inside: int, ray: Ray) -> tuple[int, Vec, float]:
    """Snell's law or total reflection: the fields, velocity and far index after an edge."""
    field, bit = medium.fields[ray.met], 1 << ray.met
    onward = scale(1.0 if inside & bit else -1.0, outside(field, ray.position)[1])
    beyond = inside ^ bit
    if len(medium.fields) > 2:  # another field may share this edge
        others = containing(medium.fields, along(ray.position, 1e-9 * field.size, onward))
        beyond = others & ~bit | beyond & bit
    if field.seamless and beyond == inside ^ bit:
        return beyond, ray.velocity, medium.ambient  # the next step checks the true index
    here, there = _index(medium, inside, ray.position), _index(medium, beyond, ray.position)
    speed = dot(ray.velocity, onward)
    square = speed * speed + (there - here) * (there + here)
    if abs(there - here) < _SEAMLESS:
        return beyond, ray.velocity, there
    if square < 0.0:
        return inside, along(ray.velocity, -abs(speed) - speed, onward), there
    return beyond, along(ray.velocity, math.sqrt(square) - speed, onward), there


@step
def follow(
    medium: Medium,
    geometry: Geometry,
    start: Vec,
    way: Vec,
    max_steps: int,
    seen: tuple[float, int],
) -> Ray:
    """`seen` is the distance and the shape that lie straight ahead, unless that is UNKNOWN."""
    inside = containing(medium.fields, start)
    ray = Ray(
        AT_EDGE, NOTHING, start, scale(_index(medium, inside, start), way), 0.0, 0.0, 0, False
    )
    while ray.status == AT_EDGE:
        lone = lone_field(medium, inside)
        if not inside:
            ray = _fly(medium, geometry, ray, seen)
        elif lone >= 0:
            # A copy of the loop that makes no call for a sample keeps the ray in registers.
            ray = _bend(medium, geometry, inside, lone, ray, max_steps)
        elif lone < MIXED:
            ray = _bend(medium, geometry, inside, lone, ray, max_steps)
        else:
            ray = _bend(medium, geometry, inside, MIXED, ray, max_steps)
        status, met, position, velocity, optical_path, length, steps, has_candidate = ray
        if status == AT_EDGE:
            if met == len(medium.fields) - 1:
                status = ESCAPED
            elif steps >= max_steps:
                status = OUT_OF_STEPS
            else:
                inside, velocity, n = _refract(medium, inside, ray)
                status = AT_EDGE if n > 0.0 else BAD_INDEX
        ray = Ray(status, met, position, velocity, optical_path, length, steps, has_candidate)
    return ray
