"""The docs' examples and links."""

import re
from pathlib import Path

import pytest

from docs.generate import FACES
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.sim.rules import Limits
from pilotlab.race.track.load import load_track
from pilotlab.race.train.config import load_config

ROOT = Path(__file__).parents[1]
GUIDES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*GUIDES, *sorted(ROOT.glob("docs/reference/*.md"))]


def example(page, language, number=0):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)[number]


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
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*GUIDES, *ROOT.glob("examples/*.py")], ids=lambda page: page.name)
def test_guides_and_examples_import_only_the_faces(page):
    text = page.read_text(encoding="utf-8")
    modules = re.findall(r"^ *(?:from|import) (pilotlab\S*)", text, re.MULTILINE)
    assert set(modules) <= {*FACES, "pilotlab.gym"}
