import numpy as np
import pytest

from pilotlab.core.errors import UnavailableError
from pilotlab.race.route.csv_file import write_route
from pilotlab.race.route.plan import plan_route
from pilotlab.race.route.racing import plan_racing_line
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
    assert "is an input" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--margin", -1], "margin: must be a number of metres above 0"),
        (["--cell", "nan"], "cell: must be a number of metres above 0"),
        (["--car", "f1"], "neither a file nor a bundled car"),
        (["--grip", 5], "--grip: only affects a racing line"),
        (["--line", "racing", "--max-speed", -1], "--max-speed"),
        (["--line", "racing", "--spare", 0], "spare: must be a number of metres above 0"),
        (["--line", "racing", "--spare", 1, "--margin", 1], "but not both"),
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


@pytest.mark.parametrize("kind", ["racing", "fastest"])
def test_a_racing_line_is_saved_in_both_formats(run_cli, circuit, out, kind):
    result = run_cli("race", "route", circuit, "--out", out, "--line", kind, "--json").json
    line = plan_racing_line(load_track(circuit), fastest=kind == "fastest")
    assert result.keys() >= KEYS
    assert (result["lap_s"], result["spare_m"]) == (line.lap_s, 0.1)
    table = np.genfromtxt(out, delimiter=",", names=True)
    assert table[["x_m", "y_m"]].tolist() == list(line.points)
    assert table["speed_mps"].tolist() == list(line.speed_mps)

    other = out.with_name("route_f1tenth.csv")
    assert result["files"] == [str(out), str(other)]
    header = other.read_text().splitlines()[:4]
    assert [text.startswith("# ") for text in header] == [True, True, True, False]
    assert header[2] == "# s_m; x_m; y_m; psi_rad; kappa_radpm; vx_mps; ax_mps2"
    assert "is a racing line, not a track" in run_cli("race", "track", other).stderr
    rows = np.loadtxt(other, delimiter=";", skiprows=3)
    assert rows[-1, 1:].tolist() == rows[0, 1:].tolist()
    along, x, y, psi, kappa, speed, acceleration = rows.T
    steps, steps_m = np.diff(x + 1j * y), np.diff(along)
    assert steps_m == pytest.approx(abs(steps))
    assert 0 <= psi.min() < psi.max() < 2 * np.pi
    assert np.angle((steps + np.roll(steps, 1)) / np.exp(1j * psi[:-1])) == pytest.approx(
        0, abs=1e-6
    )
    assert kappa[:-1] @ steps_m == pytest.approx(2 * np.pi)
    assert np.diff(speed**2) == pytest.approx(2 * acceleration[:-1] * steps_m, abs=1e-6)
    assert (2 * steps_m / (speed[1:] + speed[:-1])).sum() == pytest.approx(result["flying_lap_s"])


def test_the_limits_are_printed_and_change_the_speeds(run_cli, circuit, out):
    command = "race", "route", circuit, "--out", out, "--line", "racing"
    said = run_cli(*command, "--max-speed", 15, "--grip", 4).stdout
    assert "top speed 15 m/s" in said
    assert "grip 4 m/s2" in said
    assert "The whole body" in said
    table = np.genfromtxt(out, delimiter=",", names=True)
    assert table["speed_mps"].max() == pytest.approx(15)
    assert (table["speed_mps"] ** 2 * table["curvature_per_m"]).max() == pytest.approx(4, rel=0.01)
    assert "body is not certified" in run_cli(*command, "--margin", 1, "--force").stdout


def test_the_second_file_is_safe_too(run_cli, circuit, out):
    other = circuit.rename(out.with_name("route_f1tenth.csv"))
    rows, options = other.read_text(), ("--out", out, "--line", "racing")
    assert "already exists" in run_cli("race", "route", "meadow", *options).stderr
    assert "is an input" in run_cli("race", "route", other, *options, "--force").stderr
    assert (other.read_text(), out.exists()) == (rows, False)


def test_an_unavailable_racing_line_writes_nothing(run_cli, out):
    options = "--out", out, "--line", "racing", "--spare", 3, "--json"
    result = run_cli("race", "route", "meadow", *options)
    assert (result.exit_code, result.json["points"], result.json["lap_s"]) == (1, 0, None)
    assert "narrowing" in result.json["place"]
    assert not list(out.parent.iterdir())
