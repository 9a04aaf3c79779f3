import re
import signal
import socket
import subprocess
import sys
import threading
import webbrowser
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest

from pilotlab.inspector import launch
from pilotlab.race.track.load import load_track
from tests.inspector.examples import call, request, write_ring


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_it_serves_until_ctrl_c_and_ends_cleanly(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "pilotlab", "view", tmp_path, "--port", "0", "--no-browser"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background ignores the signal, and would hand that down.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = process.stdout.readline().split()[-1]
            assert request(address, "POST", "/api/library")[0] == 200
            assert process.stderr.readline() == "Press Ctrl-C to stop.\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 0


def test_start_and_reverse_apply_to_the_named_track_alone(run_cli, monkeypatch, tmp_path):
    starts = {}

    def look(address):
        listed = call(address, "library")[0]
        for entry in (*listed["found"], {"label": "meadow", "key": "bundled:meadow"}):
            track = call(address, "race/track", {"key": entry["key"]})[0]
            starts[entry["label"]] = np.add([*track["origin"], 0], list(track["start"].values()))

    monkeypatch.setattr(launch, "open_browser", look)
    monkeypatch.setattr(launch, "wait_for_interrupt", lambda: None)
    write_ring(tmp_path / "ring.csv")
    run_cli("view", tmp_path / "ring.csv", "--port", "0", "--start", "0,30", "--reverse")
    assert starts["ring.csv"] == pytest.approx([0, 30, 0], abs=0.01)
    assert starts["meadow"][2] == load_track("meadow").start.heading_rad


def test_the_browser_gets_the_address_from_a_private_file(run_cli, monkeypatch, tmp_path):
    seen, opened, timers = {}, threading.Event(), []

    def browse(url):
        page = Path(url2pathname(urlsplit(url).path))
        address = re.search(r'content="0; url=(.*?)"', page.read_text())[1]
        status = request(address, "POST", "/api/library")[0]
        seen.update(url=url, page=page, address=address, status=status)
        opened.set()

    def interrupt(_):
        opened.wait(60)
        raise KeyboardInterrupt

    def timer(_, action):
        return SimpleNamespace(start=lambda: timers.append(action))

    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(launch, "webbrowser", SimpleNamespace(get=object, open=browse))
    monkeypatch.setattr(launch, "time", SimpleNamespace(sleep=interrupt))
    monkeypatch.setattr(launch, "threading", SimpleNamespace(Thread=threading.Thread, Timer=timer))
    result = run_cli("view", "--port", 0)
    assert (result.exit_code, result.stdout.split()[-1], seen["status"]) == (
        0,
        seen["address"],
        200,
    )
    assert seen["address"].partition("token=")[2] not in seen["url"]
    assert sys.platform == "win32" or seen["page"].parent.stat().st_mode & 0o077 == 0
    timers[0]()
    assert not seen["page"].parent.exists()


def test_bad_input(run_cli, tmp_path):
    missing = run_cli("view", tmp_path / "gone.mcap")
    assert missing.exit_code == 2
    assert "gone.mcap: no such file or folder" in missing.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = run_cli("view", "--port", taken.getsockname()[1])
    assert busy.exit_code == 2
    assert "leave --port out to get a free one" in busy.stderr


@pytest.mark.parametrize("lacking", [None, "terminal", "display", "browser"])
def test_it_can_show_only_with_a_terminal_and_a_browser(monkeypatch, lacking):
    def find_browser():
        if lacking == "browser":
            raise webbrowser.Error

    stream = SimpleNamespace(isatty=lambda: lacking != "terminal")
    environment = {} if lacking == "display" else {"DISPLAY": ":0"}
    monkeypatch.setattr(
        launch, "sys", SimpleNamespace(stdin=stream, stdout=stream, platform="linux")
    )
    monkeypatch.setattr(launch, "os", SimpleNamespace(environ=environment))
    monkeypatch.setattr(webbrowser, "get", find_browser)
    assert launch.can_show() == (lacking is None)


@pytest.mark.parametrize(
    ("flags", "preset"),
    [([], None), (["--prediction-reuse"], True), (["--no-prediction-reuse"], False)],
)
def test_it_presets_the_analysis_mode(run_cli, monkeypatch, flags, preset):
    told = []
    monkeypatch.setattr(launch, "open_browser", lambda url: told.append(call(url, "library")[0]))
    monkeypatch.setattr(launch, "wait_for_interrupt", lambda: None)
    assert run_cli("view", "--port", 0, *flags).exit_code == 0
    assert told[0]["prediction_reuse"] is preset
