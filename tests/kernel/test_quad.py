import numpy as np

from pilotlab.kernel.jit import kernel
from pilotlab.kernel.quad import WIDTH, choose, every, least, load, smaller, spread

PAIR = np.dtype([("a", "f4", (WIDTH,)), ("b", "f4", (WIDTH,)), ("c", "f4")])


def every_operation(pairs, results):
    for row in range(len(pairs)):
        a, b, c = load(pairs[row].a), load(pairs[row].b), spread(pairs[row].c)
        mixed = abs((a * b + c) / (a - b))
        results[row, 0] = least(choose((a < b) & (c <= b), mixed, abs(c)))
        results[row, 1] = least(smaller(abs(a), mixed))
        results[row, 2] = every(c <= a)


def test_compiled_quads_have_the_bits_of_numpys_arrays():
    numbers = np.random.default_rng(0).normal(size=(500, 2 * WIDTH + 1)).astype("f4")
    numbers[::3, -1] = numbers[::3, WIDTH]  # ties
    pairs = numbers.view(PAIR)[:, 0].view(np.recarray)
    compiled, plain = np.zeros((2, len(pairs), 3), "f4")
    kernel(every_operation)(pairs, compiled)
    every_operation(pairs, plain)
    assert compiled.tobytes() == plain.tobytes()
    assert 0 < plain[:, 2].mean() < 1
