import os

import pytest

from pilotlab.shmup.bulletml.parser import load_pattern
from pilotlab.shmup.bulletml.trace import trace_pattern
from tests.naive.bulletml_oracle import (
    SAMPLES,
    MissingError,
    assert_same_shots,
    build_oracle,
    debian_patterns,
    run_oracle,
)
from tests.shmup.bulletml.samples import RandomPattern, traced


@pytest.fixture(scope="module")
def installed(test_data, tmp_path_factory):
    try:
        return debian_patterns(), build_oracle(tmp_path_factory.mktemp("oracle"))
    except MissingError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


# Binary fractions, whose products are exact: on ARM the library fuses `a - b * c`, which can
# round a wait to the other side of a whole number.
@pytest.mark.parametrize(("rank", "rand"), [(0, 0.875), (0.5, 0.5), (0.75, 0), (1, 0.3125)])
def test_debians_patterns_agree_shot_for_shot(installed, rank, rand):
    paths, oracle = installed
    assert len(paths) == (366 if any(SAMPLES.glob("*.xml")) else 348)
    for path in paths:
        expected = run_oracle(oracle, path, 1200, rank, rand)
        trace = trace_pattern(load_pattern(path), rank=rank, rand=rand)
        assert_same_shots(trace, expected.shots, path)
        assert trace.bullet_frames == expected.bullet_frames, path


def test_random_patterns_agree_shot_for_shot(installed, tmp_path):
    path = tmp_path / "random.xml"
    for seed in range(150):
        path.write_text(text := RandomPattern(seed).text)
        expected = run_oracle(installed[1], path, 150, 0.25, 0.625)
        assert_same_shots(traced(text, frames=150, rank=0.25, rand=0.625), expected.shots, seed)
