"""The reference is generated from the code, or held to it by marks in HTML comments."""

import dataclasses
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import msgspec
import pytest

from docs import generate

PAGES = sorted((Path(__file__).parents[1] / "docs").rglob("*.md"))
UNITS = {"": 1, " KiB": 2**10, " MiB": 2**20, " GiB": 2**30, " million": 1e6, " billion": 1e9}


def marked(pattern):
    return [
        pytest.param(*found, id=f"{page.stem}:{found[0]}")
        for page in PAGES
        for found in re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE)
    ]


def keys_of(struct):
    if dataclasses.is_dataclass(struct):
        return [(each.name, each) for each in dataclasses.fields(struct) if each.name[0] != "_"]
    return [(each.encode_name, each) for each in msgspec.structs.fields(struct)]


def numbers_in(text):
    found = re.findall(rf"(-?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?)({'|'.join(UNITS)[1:]})?", text)
    return [float(digits.replace(",", "")) * UNITS[unit] for digits, unit in found]


@pytest.mark.parametrize(("structs", "table"), marked(r"^<!-- keys: (.+?) -->\n+((?:\|.*\n)+)"))
def test_a_table_of_keys_has_those_of_its_structs_and_their_defaults(structs, table):
    head, _, *rows = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in table.splitlines()
    )
    fields = dict(pair for name in structs.split() for pair in keys_of(resolve_name(name)))
    listed = {key: row for row in rows for key in re.findall(r"`\[*(\w+)\]*`", row[0])}
    assert listed.keys() == fields.keys()
    for key, row in listed.items():
        if "Default" in head and type(default := fields[key].default) in (int, float):
            assert pytest.approx(default) in numbers_in(row[head.index("Default")]), key


@pytest.mark.parametrize(("names", "line"), marked(r"^(?=.*<!-- limits: (.+?) -->)(.*)$"))
def test_a_line_about_limits_gives_their_values(names, line):
    stated = numbers_in(re.sub("<!--.*?-->", "", line))
    for name in names.split():
        assert pytest.approx(resolve_name(name)) in stated, name


def test_the_generated_pages_are_up_to_date():
    for path, text in generate.pages().items():
        assert path.read_text(encoding="utf-8") == text, "run: python -m docs.generate"


@pytest.mark.parametrize(
    ("name", "takers"),
    [("Race-v0", "race.lab.course.Settings"), ("Shmup-v0", "shmup.lab.env.ShmupEnv")],
)
def test_the_keywords_of_an_environment_are_listed(name, takers):
    pytest.importorskip("gymnasium")
    page = (generate.DOCS / "reference/environments.md").read_text(encoding="utf-8")
    table = page.partition(f"## pilotlab/{name}")[2].partition("A step")[0]
    listed = set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE))
    taken = inspect.signature(resolve_name(f"pilotlab.{takers}")).parameters
    assert listed - {"max_episode_steps"} == {*taken, "render_mode"}
