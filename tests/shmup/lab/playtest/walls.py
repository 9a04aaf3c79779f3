"""Patterns whose answers follow from their geometry."""

from tests.shmup.bulletml.samples import document, fire, repeat, wait


def wall(gap=(), speed=2, first=""):
    """Bullets 4 pixels apart spread out along y = 100 and fall. `gap` holds those left out."""
    fall = wait(20) + fire(180, speed) + "<vanish/>"
    places = (x for x in range(0, 321, 4) if x not in gap)
    return document(first + "".join(fire(90, (x - 160) / 20, fall) for x in places))


def aimed_stream(speed=4):
    return document(repeat(999, fire(0, speed, kind="aim") + wait(6)))


def wall_log(gap=(), separator=","):
    rows = [("frame", "id", "x", "y", "radius")]
    places = [x for x in range(0, 321, 8) if x not in gap]
    rows += [(frame, f"b{x}", x, 200.5 + 6 * frame, 4) for frame in range(50) for x in places]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)
