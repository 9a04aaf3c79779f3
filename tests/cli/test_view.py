import signal
import socket
import subprocess
import sys
import threading
import webbrowser
from types import SimpleNamespace

import pytest

from pilotlab.cli import view
from tests.inspector.examples import call, request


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
            assert request(address, "GET", "/")[0] == 200
            assert process.stderr.readline() == "Press Ctrl-C to stop.\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 0


def test_it_opens_the_browser_on_its_address(run_cli, monkeypatch):
    statuses, opened = [], threading.Event()

    def browse(address):
        statuses.append(request(address, "GET", "/")[0])
        opened.set()

    def interrupt(_):
        opened.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr(view, "webbrowser", SimpleNamespace(get=object, open=browse))
    monkeypatch.setattr(view, "time", SimpleNamespace(sleep=interrupt))
    assert (run_cli("view", "--port", 0).exit_code, statuses) == (0, [200])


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
    monkeypatch.setattr(view, "sys", SimpleNamespace(stdin=stream, stdout=stream, platform="linux"))
    monkeypatch.setattr(view, "os", SimpleNamespace(environ=environment))
    monkeypatch.setattr(webbrowser, "get", find_browser)
    assert view.can_show() == (lacking is None)


@pytest.mark.parametrize(
    ("flags", "preset"),
    [([], None), (["--prediction-reuse"], True), (["--no-prediction-reuse"], False)],
)
def test_it_presets_the_analysis_mode(run_cli, monkeypatch, flags, preset):
    told = []
    monkeypatch.setattr(view, "open_browser", lambda url: told.append(call(url, "library")[0]))
    monkeypatch.setattr(view, "wait_for_interrupt", lambda: None)
    assert run_cli("view", "--port", 0, *flags).exit_code == 0
    assert told[0]["prediction_reuse"] is preset
