"""The docs' examples and links."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.sim.rules import Limits
from pilotlab.race.track.load import load_track
from pilotlab.race.train.config import load_config

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def example(page, language, number=0):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)[number]


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example("python.md", "python"), names)
    assert names["summary"].lap_s
    assert (tmp_path / "lap.csv").exists()


def test_the_shooter_example_runs(capsys):
    exec(example("python.md", "python", 1), {})
    assert capsys.readouterr().out.startswith("CLEARED")


def test_the_calls_in_the_table_exist():
    table = (ROOT / "docs/python.md").read_text(encoding="utf-8").partition("| Command |")[2]
    calls = re.findall(r"`((?:\w+\.)+\w+)`", table)
    assert len(calls) > 20
    assert all(callable(resolve_name(f"pilotlab.{call}")) for call in calls)


def test_the_example_config_loads(tmp_path):
    (tmp_path / "c.toml").write_text(example("training.md", "toml"))
    assert load_config(tmp_path / "c.toml").handicap.delay_ticks == 2


def test_the_example_car_loads(tmp_path):
    (tmp_path / "c.toml").write_text(example("reference/race-files.md", "toml"))
    assert load_car(tmp_path / "c.toml").command_delay_ticks == 3


def test_the_example_policy_laps(tmp_path):
    (tmp_path / "p.json").write_text(example("reference/race-files.md", "json"))
    drive = start_drive(load_track("meadow"), load_policy(tmp_path / "p.json"), Limits(laps=1))
    drive.advance(10_000)
    assert drive.status == "finished"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
