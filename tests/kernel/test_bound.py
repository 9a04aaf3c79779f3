import numpy as np

from pilotlab.kernel.bound import bind
from pilotlab.kernel.jit import kernel


def test_arrays_that_differ_only_in_their_order_are_told_apart():
    @kernel
    def add(pair, offset):
        return pair[0][0, 1] + pair[1] + offset

    square = np.arange(4.0).reshape(2, 2)
    for array in (square, square.T, square[:]):
        assert bind(add, (array, 10), rest=(0,))(100) == array[0, 1] + 110
