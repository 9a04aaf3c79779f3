"""Slow, plain twins of the film's tracer and scheduler."""

import numpy as np
from scipy.integrate import solve_ivp


def trace(index, origin, direction, surface, longest_step):
    """Follow a ray through a smooth index(point) until surface(point) changes sign.

    It goes by length, not by the tracer's parameter. Returns the position, the direction,
    the optical path and the length.
    """

    def motion(_, state):
        point, n = state[:3], index(state[:3])
        gradient = [(index(point + e) - index(point - e)) / 2e-6 for e in 1e-6 * np.eye(3)]
        return [*state[3:6] / n, *gradient, n]

    def arrives(_, state):
        return surface(state[:3])

    arrives.terminal = True
    momentum = index(np.array(origin, float)) * np.array(direction) / np.linalg.norm(direction)
    settings = {"events": arrives, "rtol": 1e-9, "atol": 1e-10, "max_step": longest_step}
    path = solve_ivp(motion, (0, 1e4), [*origin, *momentum, 0], "DOP853", **settings)
    end = path.y[:, -1]
    return end[:3], end[3:6] / np.linalg.norm(end[3:6]), end[6], path.t[-1]


def distance_to_triangles(corners, origin, direction):
    """To the nearest of [triangle, corner, xyz], or infinity."""
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    system = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=-1)
    u, v, t = np.linalg.solve(system, (origin - a)[..., None])[..., 0].T
    return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf).min()


class BandScheduler:
    """One band's order. A pass is a list of (rays, hits, no-candidate rays) for each subtile."""

    def __init__(self, count, uses_priors):
        self.count, self.uses_priors = count, uses_priors
        self.history = self.priors = None

    def learn(self, counts):
        self.history = [(*subtile, 1) for subtile in counts]
        if self.uses_priors:
            before = self.priors or [(0, 0, 0, 0)] * self.count
            self.priors = [
                tuple(0.85 * old + new for old, new in zip(olds, news, strict=True))
                for olds, news in zip(before, self.history, strict=True)
            ]

    def order(self):
        def keys(rays, hits, no_candidate, passes):
            return -hits / rays, -hits / passes, no_candidate / rays

        def key(subtile):
            known = [keys(*table[subtile]) for table in (self.history, self.priors) if table]
            if len(known) == 2:
                return [0.75 * now + 0.25 * prior for now, prior in zip(*known, strict=True)]
            return known

        return sorted(range(self.count), key=key)
