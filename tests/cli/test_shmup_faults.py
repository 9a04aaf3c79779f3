"""The shmup commands that write, killed and on a full disk."""

import pytest

from tests.cli.faults import MARKS, assert_survives_faults

pytestmark = MARKS

COMMANDS = {
    "play": "shmup play shallows --frames 600 --out >run.mcap",
    "generate": "shmup generate --seed 1 --out >level.toml",
    "trace": "shmup trace @pattern.xml --out >trace.csv",
    "playtest": "shmup playtest @pattern.xml --frames 60 --tries 1 --out >report",
    "csv": "export @shmup-campaign.mcap --out >run.csv",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_earlier_results_stay_whole(run_cli, tmp_path, name):
    assert_survives_faults(run_cli, COMMANDS[name], tmp_path)
