import numpy as np
import pytest
from numba.core.errors import TypingError

from pilotlab.kernel.float32 import ONE, ZERO, clamp, length, snap
from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.simd import (
    abreast,
    choose,
    either_positive,
    every,
    fma,
    least,
    load,
    load_at,
    maximum,
    minimum,
    pack,
    root,
    smaller,
    spread,
    store_at,
    strip,
    unpack,
)


@pytest.mark.parametrize(("element", "width"), [("f4", 4), ("f8", 2), ("f4", 3), ("f8", 8)])
def test_compiled_vectors_have_the_bits_of_numpys_arrays(element, width):
    def every_operation(rows, numbers, vectors, results):
        for row in range(len(rows)):
            a, c = load(rows[row].a), rows[row].c
            b = load_at(numbers, row * (2 * width + 1) + width, width)
            mixed = abs((a * b + c) / (a - b))
            chosen = choose((a < b) & (c <= b) | ~(a >= c) & (b > a), mixed, abs(c))
            store_at(vectors, 2 * row * width, root(chosen) - maximum(a, b) * minimum(-a, c))
            # Whole numbers, so that it is the same with one rounding or two.
            whole = choose(a < b, spread(rows[0].c, width), rows[1].c)
            store_at(vectors, (2 * row + 1) * width, fma(whole, whole, rows[1].c))
            results[row, 0], results[row, 1] = least(chosen), least(smaller(abs(a), mixed))
            results[row, 2] = every(c <= a)
            results[row, 3], results[row, 4] = unpack(c / pack((unpack(a)[1], unpack(b)[0])))

    numbers = np.random.default_rng(0).normal(size=(500, 2 * width + 1)).astype(element)
    numbers[::3, -1] = numbers[::3, width]  # ties
    numbers[:2, -1] = 3, -7
    layout = np.dtype([("a", element, (width,)), ("b", element, (width,)), ("c", element)])
    rows = numbers.view(layout)[:, 0].view(np.recarray)
    vectors, results = np.zeros((2, 500, 2, width), element), np.zeros((2, 500, 5), element)
    kernel(every_operation)(rows, numbers, vectors[0], results[0])
    every_operation(rows, numbers, vectors[1], results[1])
    assert vectors[0].tobytes() == vectors[1].tobytes()
    assert results[0].tobytes() == results[1].tobytes()
    assert 0 < results[1, :, 2].mean() < 1


def test_a_step_gives_a_strip_the_bits_that_it_gives_each_lane():
    @step
    def mix(row, lane):
        a, b = row.a[lane], row.b[lane]
        row.b[lane] = choose(a == b, ONE, clamp(snap(a) / abreast(length(a, b)), ZERO, b))

    def both_ways(rows):
        for lane in range(3, 19):
            mix(rows[0], lane)
        mix(rows[1], strip(3, 16))

    odd = [0.0, -0.0, 1e-7, 0.5, np.nan]
    numbers = np.random.default_rng(0).normal(size=(2, 20)).astype("f4")
    numbers[:, 4:9], numbers[0, 9:14], numbers[1, 14:19] = odd, odd, odd
    rows = np.array([tuple(numbers)] * 2, [("a", "f4", 20), ("b", "f4", 20)])
    kernel(both_ways)(rows)
    assert rows[0].tobytes() == rows[1].tobytes()
    assert rows["b"][1, [0, 1, 2, 4, 5, 19]].tolist() == [*numbers[1, :3], 1, 1, numbers[1, 19]]


def test_nothing_is_widened_silently():
    def widened(singles):
        return least(load_at(singles, 0, 4) * 0.1)

    def uneven(singles):
        return least(load_at(singles, 0, 4) + load_at(singles, 0, 2))

    for function in (widened, uneven):
        with pytest.raises(TypingError):
            kernel(function)(np.ones(4, "f4"))


def test_smaller_passes_over_all_that_is_not_from_zero_up():
    def compare(pairs, results):
        for row in range(len(pairs)):
            a, b = spread(pairs[row, 0], 2), spread(pairs[row, 1], 2)
            results[row, 0] = smaller(pairs[row, 0], pairs[row, 1])
            results[row, 1] = least(smaller(a, b))
            results[row, 2] = least(load_at(pairs, 2 * row, 2))
            results[row, 3] = every(either_positive(a, b))

    kept, passed = [0.0, 1e-45, 2.5, np.inf], [-0.0, -1.0, -np.inf, np.nan]
    pairs = np.array([(a, b) for a in kept for b in kept + passed], "f4")
    expected = [a if np.signbit(b) or np.isnan(b) else min(a, b) for a, b in pairs]
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    for run in (compare, kernel(compare)):
        results = np.zeros((len(pairs), 4), "f4")
        run(pairs, results)
        assert results[:, :3].tobytes() == np.repeat(expected * 2, 3).tobytes()
        numbers = ~np.isnan(pairs).any(axis=1)
        assert (results[:, 3] == (pairs > 0).any(axis=1))[numbers].all()
