import numpy as np
import pytest
from scipy import stats

from pilotlab.kernel.dice import Dice
from pilotlab.kernel.float32 import clamp, cos_sin, f32
from pilotlab.kernel.jit import kernel
from pilotlab.kernel.streams import bits, normal, stream_key, u64, uniforms


@kernel
def fill(key, words, normals):
    for counter in range(len(words)):
        words[counter] = bits(key, u64(counter + 1))
        normals[counter] = normal(key, u64(counter))


def drawn(key, count):
    words, normals = np.zeros(count, u64), np.zeros(count, f32)
    fill(u64(key), words, normals)
    return words, normals


def test_the_bits_are_splitmix64():
    reference = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert drawn(1234567, 3)[0].tolist() == reference


def test_normals_are_close_to_gaussian():
    _, normals = drawn(stream_key(0, "test"), 100_000)
    assert (normals.mean(), normals.std()) == pytest.approx((0, 1), abs=0.01)
    assert stats.kstest(normals, "norm").statistic < 0.012


def test_uniforms_are_uniform_and_differ_by_purpose():
    numbers = uniforms(stream_key(0, "a"), 10_000)
    assert stats.kstest(numbers, "uniform").pvalue > 0.01
    assert not np.isin(numbers, uniforms(stream_key(0, "b"), 10_000)).any()


def test_float32_helpers():
    angles = np.linspace(-1, 1, 201, dtype=f32)
    np.testing.assert_allclose(cos_sin.py_func(angles), [np.cos(angles), np.sin(angles)], atol=3e-6)

    @kernel
    def clamped(value):
        return clamp(value, f32(-1), f32(1))

    assert [clamped(f32(value)) for value in (np.nan, -np.inf, 0.5, 7)] == [-1, -1, 0.5, 1]


def test_a_numpy_integer_is_the_same_seed():
    assert stream_key(np.int64(3), "starts") == stream_key(3, "starts")
    assert Dice(np.uint8(3)).share() == Dice(3).share()
