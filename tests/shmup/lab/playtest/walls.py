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


def ring(speed=12, shots=360):
    """Closed all over a field of 100 x 150."""
    return fire(0, speed) + repeat(f"{shots} - 1", fire(f"360 / ({shots})", speed, kind="sequence"))


def log_text(rows):
    return "frame,id,x,y,radius\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def closed_wall(width=320, height=480, frames=41, place=lambda x, y: (x, y), radius=6):
    """Rows of a wall that takes 40 frames from the top of a field to its bottom."""
    columns = list(enumerate(range(0, width + 1, 8)))
    return [(f, n, *place(x, f * height / 40), radius) for f in range(frames) for n, x in columns]
