"""Follow one ray to its end: straight between fields, in steps inside them, bent at their edges."""

import math
from typing import NamedTuple

from pilotlab.core.jit import step
from pilotlab.film.trace.curve import Curve, point_at, sag_bound, tangent_at
from pilotlab.film.trace.fields import BLACK_HOLE, Medium, lone_quadratic, mixed, sample
from pilotlab.film.trace.geometry import NOTHING, Geometry, first_hit, first_hit_on_curve, is_near
from pilotlab.film.trace.integrator import State, advance, curve_of, paths_at
from pilotlab.film.trace.regions import (
    NEAR_END,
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

HIT, ESCAPED, CAPTURED, OUT_OF_STEPS, BAD_INDEX, AT_EDGE = range(6)
_JUST_PAST = 1.0 + 0.25 * NEAR_END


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
                left = span(field, state.position, state.velocity)[1] * state.local.n
                reach = clamp(_JUST_PAST * left, 0.1 * reach, reach)
            longest = least(longest, reach)
            allowance, flat = least(allowance, field.allowance), least(flat, field.sag)
    return longest / state.local.n, allowance, flat


@step
def _first_edge(
    fields: Table, inside: int, start: State, end: State, curve: Curve
) -> tuple[float, int]:
    share, edge = NEVER, NOTHING
    for index in range(len(fields)):
        side = 1.0 if inside >> index & 1 or index == len(fields) - 1 else -1.0
        distance, normal = outside(fields[index], end.position)
        # A ray that crossed and came back ends near the edge, and moving away from it.
        if side * distance > 0.0 or (
            abs(distance) < end.length - start.length and side * dot(normal, end.velocity) < 0.0
        ):
            found = crossing(fields[index], side, curve)
            if found < share:
                share, edge = found, index
    return share, edge


@step
def _bend(medium: Medium, geometry: Geometry, inside: int, ray: Ray, max_steps: int) -> Ray:
    """Step through one set of fields, until the ray ends or reaches an edge."""
    lone = lone_quadratic(medium, inside)
    local = sample(medium, inside, lone, ray.position)
    state = State(ray.position, ray.velocity, local, ray.optical_path, ray.length)
    status, steps, has_candidate, h = OUT_OF_STEPS, ray.steps, ray.has_candidate, FAR
    while steps < max_steps:
        longest, allowance, flat = _controls(medium.fields, inside, state)
        if not longest > 0.0:
            status = CAPTURED if state.local.n > 0.0 else BAD_INDEX
            break
        steps, h = steps + 1, least(h, longest)
        end, error = advance(medium, inside, lone, state, h)
        # The fourth root stands in for the fifth, at a fraction of the cost.
        factor = clamp(0.85 * math.sqrt(math.sqrt(allowance / error)), 0.2, 4.0)
        if not error <= allowance:
            h *= factor
            continue
        curve = curve_of(state, end, h)
        share, met = _first_edge(medium.fields, inside, state, end, curve)
        if NEAR_END < share < 1.0 - NEAR_END:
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
            optical_path, length = paths_at(state, end, h, share)
            velocity = scale(1.0 / h, tangent_at(curve, share))
            return Ray(ending, met, position, velocity, optical_path, length, steps, has_candidate)
        state, h = end, h * factor
    position, velocity, _, optical_path, length = state
    return Ray(status, NOTHING, position, velocity, optical_path, length, steps, has_candidate)


@step
def _fly(medium: Medium, geometry: Geometry, ray: Ray) -> Ray:
    """Go straight through the ambient medium, to a surface or an edge."""
    way = unit(ray.velocity)
    distance, met = next_edge(medium.fields, ray.met, ray.position, way)
    status, has_candidate = AT_EDGE, ray.has_candidate
    if len(geometry.shapes):
        t, shape = first_hit(geometry, ray.position, way, distance)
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
    return mixed(medium, inside, point).n if inside else medium.ambient


@step
def _refract(medium: Medium, inside: int, ray: Ray) -> tuple[int, Vec, float]:
    """Snell's law or total reflection: the fields, velocity and far index after an edge."""
    field, bit = medium.fields[ray.met], 1 << ray.met
    onward = scale(1.0 if inside & bit else -1.0, outside(field, ray.position)[1])
    beyond = inside ^ bit
    if len(medium.fields) > 2:  # another field may share this edge
        others = containing(medium.fields, along(ray.position, 1e-9 * field.size, onward))
        beyond = others & ~bit | beyond & bit
    here, there = _index(medium, inside, ray.position), _index(medium, beyond, ray.position)
    speed = dot(ray.velocity, onward)
    square = speed * speed + (there - here) * (there + here)
    if square < 0.0:
        return inside, along(ray.velocity, -abs(speed) - speed, onward), there
    return beyond, along(ray.velocity, math.sqrt(square) - speed, onward), there


@step
def follow(medium: Medium, geometry: Geometry, start: Vec, way: Vec, max_steps: int) -> Ray:
    inside = containing(medium.fields, start)
    ray = Ray(
        AT_EDGE, NOTHING, start, scale(_index(medium, inside, start), way), 0.0, 0.0, 0, False
    )
    while ray.status == AT_EDGE:
        if inside:
            ray = _bend(medium, geometry, inside, ray, max_steps)
        else:
            ray = _fly(medium, geometry, ray)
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
