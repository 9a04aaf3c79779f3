import ctypes
from typing import Annotated

from pilotlab.kernel.jit import kernel
from pilotlab.kernel.structs import Table, Wide, dtype_of, table


class Point:
    x: int
    stamp: Wide


class Shape:
    count: int
    points: Annotated[Table[Point], 3]
    grid: Annotated[Table[Annotated[Table[int], 4]], 2]


class PointInC(ctypes.LittleEndianStructure):
    _layout_, _pack_ = "ms", 1
    _fields_ = (("x", ctypes.c_int32), ("stamp", ctypes.c_int64))


class ShapeInC(ctypes.LittleEndianStructure):
    _layout_, _pack_ = "ms", 1
    _fields_ = (
        ("count", ctypes.c_int32),
        ("points", PointInC * 3),
        ("grid", ctypes.c_int32 * 4 * 2),
    )


def test_the_bytes_are_those_of_a_packed_c_struct():
    shapes, in_c = table(Shape), ShapeInC()
    shapes[0].count = in_c.count = -2
    shapes[0].points[2].stamp = in_c.points[2].stamp = 2**40
    shapes[0].grid[1][3] = in_c.grid[1][3] = 7
    assert shapes.tobytes() == bytes(in_c)


def test_a_table_starts_zeroed():
    assert table(Point, 5).tobytes() == bytes(5 * dtype_of(Point).itemsize)


def test_a_kernel_writes_in_place_and_only_a_plain_int_wraps():
    @kernel
    def add(shapes, amount):
        point = shapes[0].points[1]
        point.x += amount
        point.stamp += amount

    shapes = table(Shape)
    add(shapes, 2**31 + 5)
    assert shapes[0].points.tolist() == [(0, 0), (5 - 2**31, 2**31 + 5), (0, 0)]
