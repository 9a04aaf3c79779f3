import numpy as np
import pytest

from pilotlab.core.errors import UnavailableError
from pilotlab.race.route.csv_file import write_route
from pilotlab.race.route.plan import plan_route
from pilotlab.race.track.load import load_track
from tests.race.track.test_circuit import UTM, ellipse

KEYS = {"available", "reason", "points", "length_m", "clearance_m", "expanded_nodes", "plan_cpu_s"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "route.csv"


@pytest.fixture
def circuit(tmp_path):
    np.savetxt(tmp_path / "oval.csv", ellipse(100, a=60, b=40) + UTM, delimiter=",")
    return tmp_path / "oval.csv"


def test_the_file_holds_the_certified_points_to_the_last_bit(run_cli, circuit, out):
    result = run_cli("race", "route", circuit, "--out", out, "--json")
    route = plan_route(load_track(circuit))
    assert result.exit_code == 0
    assert result.json.keys() >= KEYS
    assert (result.json["points"], result.json["reason"]) == (len(route.points), None)
    assert result.json["clearance_m"] == route.clearance_m
    table = np.genfromtxt(out, delimiter=",", names=True)
    assert table[["x_m", "y_m"]].tolist() == list(route.points)
    assert table["piece"].tolist() == list(route.pieces)


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        (["--car", "f1tenth", "--cell", 0.5], (0.155, 0.5)),
        (["--car", "f1tenth", "--margin", 2, "--line", "Suggested"], (2, 0.5)),
    ],
)
def test_car_margin_and_cell(run_cli, out, options, sizes):
    result = run_cli("race", "route", "meadow", "--out", out, "--json", *options).json
    assert (result["margin_m"], result["cell_m"]) == sizes


def test_an_unavailable_route_exits_with_1_and_writes_nothing(run_cli, out):
    command = "race", "route", "meadow", "--out", out, "--margin", 4
    result = run_cli(*command, "--json")
    assert (result.exit_code, result.json["available"], result.json["points"]) == (1, False, 0)
    assert result.json.keys() >= KEYS
    assert "narrowing" in result.json["place"]
    with pytest.raises(UnavailableError, match="narrowing"):
        write_route(plan_route(load_track("meadow"), margin_m=4), out)
    assert not list(out.parent.iterdir())

    out.write_text("earlier")
    said = run_cli(*command, "--force").stdout
    assert result.json["reason"] in said
    assert result.json["place"] in said
    assert out.read_text() == "earlier"


def test_earlier_files_are_safe(run_cli, circuit, out):
    out.write_text("earlier")
    assert "already exists" in run_cli("race", "route", circuit, "--out", out).stderr
    assert out.read_text() == "earlier"
    assert "geometric guide" in run_cli("race", "route", circuit, "--out", out, "--force").stdout
    assert out.read_text().startswith("x_m,y_m")

    rows = circuit.read_text()
    result = run_cli("race", "route", circuit, "--out", circuit, "--force")
    assert (result.exit_code, circuit.read_text()) == (2, rows)
    assert "is the track itself" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--margin", -1], "margin: must be a number of metres above 0"),
        (["--cell", "nan"], "cell: must be a number of metres above 0"),
        (["--car", "f1"], "neither a file nor a bundled car"),
        (["--line", "racing"], "plans no racing line"),
        (["--out", "route.json"], "must end in .csv"),
    ],
)
def test_bad_options(run_cli, out, monkeypatch, options, message):
    monkeypatch.chdir(out.parent)
    result = run_cli("race", "route", "meadow", "--out", out, *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(out.parent.iterdir())


def test_the_stated_clearance_is_never_rounded_up(run_cli, tmp_path, monkeypatch):
    monkeypatch.setattr("pilotlab.race.route.plan.certify", lambda *_: 3.8899)
    result = run_cli("race", "route", "meadow", "--out", tmp_path / "route.csv")
    assert "no nearer than 3.88 m" in result.stdout
