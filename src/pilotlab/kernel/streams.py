"""Counter-based random numbers: a pure function of a key and a counter.

Any thread, GPU or cluster worker can draw any element of a stream without drawing the others.
The mixing function is SplitMix64's (Steele, Lea and Flood, 2014).
"""

import hashlib
import math
import operator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import step

u64: TypeAlias = np.uint64

_GAMMA = u64(0x9E3779B97F4A7C15)
_MIX_1 = u64(0xBF58476D1CE4E5B9)
_MIX_2 = u64(0x94D049BB133111EB)
_LOW_16 = u64(0xFFFF)
_SUM_MEAN = f32(2 * 0xFFFF)
_SUM_TO_UNIT = f32(math.sqrt(3) / 0x10000)


def stream_key(seed: int, *purpose: int | str) -> int:
    """The 64-bit key of the stream that a seed gives for one purpose."""
    name = repr((operator.index(seed), *purpose))  # NumPy's integers spell themselves otherwise
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])


def uniforms(key: int, count: int) -> NDArray[np.float64]:
    """Numbers in [0, 1) for host code. NumPy keeps raw streams stable, unlike its distributions."""
    return (np.asarray(np.random.PCG64(key).random_raw(count)) >> u64(11)) / 2**53


@step
def bits(key: u64, counter: u64) -> u64:
    z = key + counter * _GAMMA
    z = (z ^ (z >> u64(30))) * _MIX_1
    z = (z ^ (z >> u64(27))) * _MIX_2
    return z ^ (z >> u64(31))


@step
def normal(key: u64, counter: u64) -> f32:
    """Mean 0 and variance 1: the sum of four uniforms, so never beyond 3.47."""
    z = bits(key, counter)
    total = (z & _LOW_16) + ((z >> u64(16)) & _LOW_16) + ((z >> u64(32)) & _LOW_16) + (z >> u64(48))
    return (f32(np.int32(total)) - _SUM_MEAN) * _SUM_TO_UNIT
