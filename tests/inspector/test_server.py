import json
import socket
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from pilotlab.blackbox.layout import Limits
from pilotlab.core.errors import InputError
from pilotlab.inspector import app, server
from pilotlab.inspector.calls import CALLS
from pilotlab.inspector.launch import view
from pilotlab.inspector.server import serving
from pilotlab.race.record import recording
from pilotlab.race.sim.policy import bundled_policies
from pilotlab.race.track.load import bundled_tracks
from tests.inspector.examples import (
    MARKUP,
    call,
    crash,
    document,
    lap,
    poses,
    request,
    without_secret,
)

WITHOUT_NUMBA = """
import json, struct, sys, urllib.request
from pilotlab.inspector.server import serving

def call(name, **header):
    text = json.dumps(header).encode()
    url = address.replace("?", f"api/{name}?")
    body = opener.open(url, struct.pack("<I", len(text)) + text).read()
    return json.loads(body[4 : 4 + struct.unpack_from("<I", body)[0]])

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
names = {"recording": "open", "policy": "race/policy", "training": "race/training"}
with serving([sys.argv[1]], port=0) as address:
    opener.open(address).read()
    call("race/track", key="bundled:meadow")
    print(len([call(names[e["kind"]], key=e["key"]) for e in call("library")["found"]]))
sys.exit("numba" in sys.modules)
"""


def test_it_listens_on_loopback_with_a_strict_policy(address):
    status, headers, body = request(address, "GET", "/")
    assert (urlsplit(address).hostname, status) == ("127.0.0.1", 200)
    assert b"pilotlab inspector" in body
    policy = headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    assert "Access-Control-Allow-Origin" not in headers
    script = request(address, "GET", "/main.js")[1]
    assert script["Content-Type"].startswith("text/javascript")
    assert script["Cache-Control"] == "no-cache"  # or the page would outlive an upgrade


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "example.test"}, 403),
        ({"Host": "localhost.example.test"}, 403),
        ({"Host": "example.test", "Origin": "http://example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin(address, headers, status):
    assert request(address, "GET", "/", headers=headers)[0] == status
    assert request(address, "POST", "/api/library", headers=headers)[0] == status


def test_every_call_needs_the_secret(address):
    for name in CALLS:
        status, _, body = request(without_secret(address), "POST", f"/api/{name}")
        assert (status, body[:31]) == (401, b"The inspector lets in only the ")
        assert request(without_secret(address), "GET", f"/api/{name}")[0] in (404, 405)


def test_a_script_sends_the_secret_in_a_header_or_in_the_query(address):
    page, _, secret = address.partition("?token=")
    assert len(secret) >= 32
    for offered, status in (
        (secret, 200),
        (secret[:-1], 401),
        (secret + "0", 401),
        ("%C3%A9", 401),
    ):
        assert request(page, "POST", f"/api/library?token={offered}")[0] == status
        headers = {"Authorization": f"Bearer {offered}"}
        assert request(page, "POST", "/api/library", headers=headers)[0] == status
    assert request(page, "POST", "/api/library", headers={"Authorization": "Bearer é"})[0] == 401


def test_each_server_has_its_own_secret_and_no_answer_holds_it(address):
    secret = address.partition("?token=")[2]
    with serving(port=0) as other:
        status, _, body = request(f"{without_secret(other)}?token={secret}", "POST", "/api/library")
    assert (status, b"a new one each time that it starts" in body) == (401, True)
    for method, path in (("GET", f"/?token={secret}"), ("POST", "/api/library")):
        _, headers, body = request(address, method, path)
        assert secret not in f"{headers}{body}"
        assert "Set-Cookie" not in headers


def test_the_font_is_the_one_that_pictures_use(address):
    font = files("pilotlab.core") / "fonts" / "inter-latin-wght-normal.woff2"
    assert f'"../fonts/{font.name}"'.encode() in request(address, "GET", "/shell/theme.css")[2]
    assert request(address, "GET", f"/fonts/{font.name}")[2] == font.read_bytes()
    assert b"Open Font License" in request(address, "GET", "/fonts/LICENSE")[2]


def test_it_takes_one_path_and_names_a_bad_argument(folder):
    with serving(str(folder / "crash.mcap"), port=0) as address:
        assert [entry["label"] for entry in call(address, "library")[0]["found"]] == ["crash.mcap"]
    with pytest.raises(InputError, match="port: must be from 0 to 65535"):
        view(port=70_000)
    with pytest.raises(InputError, match="paths: must name files or folders, not a dict"):
        view({})


@pytest.mark.parametrize(
    "path", ["/../app.py", "/%2e%2e/app.py", "/shell/../../app.py", "/fonts/../picture.py"]
)
def test_only_the_page_is_served_as_files(address, path):
    assert request(address, "GET", path)[0] == 404


def test_a_path_is_no_key(address, folder):
    for key in (str(folder / "crash.mcap"), "../crash.mcap", "bundled:../meadow"):
        assert "no such recording below" in call(address, "open", {"key": key})
        assert "no such track below" in call(address, "race/track", {"key": key})


def test_every_bundled_name_loads_whatever_the_working_folder(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundled = call(address, "library")[0]["bundled"]
    assert [entry["label"] for entry in bundled] == bundled_tracks() + bundled_policies()
    for entry in bundled:
        Path(entry["label"]).write_text("not the bundled file")
        assert call(address, f"race/{entry['kind']}", {"key": entry["key"]})[0]["hash"]


def test_an_upload_is_limited_whether_or_not_it_declares_its_size(address, monkeypatch):
    monkeypatch.setattr(app, "MAX_UPLOAD_BYTES", 1000)
    declared = request(address, "POST", "/api/open", headers={"Content-Length": "1001"})
    chunks = b"3e9\r\n" + bytes(1001) + b"\r\n0\r\n\r\n"
    streamed = request(address, "POST", "/api/open", chunks, {"Transfer-Encoding": "chunked"})
    for status, _, body in (declared, streamed):
        assert (status, body) == (413, b"The upload is larger than the limit of 512 MiB.")


def test_the_unpacked_size_is_limited(address, monkeypatch):
    monkeypatch.setattr(recording, "MCAP_LIMITS", Limits(unpacked_bytes=2 * len(lap())))
    assert "limit" in call(address, "open", file=lap())


@pytest.mark.parametrize(
    ("name", "header", "message"),
    [
        ("open", {"name": "a.json"}, "a.json: is empty"),
        ("open", {"key": 3}, "the request is invalid"),
        ("export", {"suffix": "/../x"}, "the request is invalid"),
        ("race/record", {}, "pick a track and a policy"),
        ("race/record", {"seconds": 1e9}, "the request is invalid"),
        ("race/route", {"track": "{}"}, "the selection is invalid"),
    ],
)
def test_a_faulty_call_gets_a_message(address, name, header, message):
    assert message in call(address, name, header)


def test_a_broken_packet_gets_a_message(address):
    assert request(address, "POST", "/api/open", b"\xff\xff")[0] == 422
    assert request(address, "POST", "/api/nothing")[0] == 404


def test_a_recorded_track_without_road_is_refused(address):
    log = document(crash())
    del log["track_hash"]
    piece = log["track"]["pieces"][2]
    piece["obstacles"] = [piece["footprint"]]
    message = call(address, "open", {"name": "a.json"}, json.dumps(log).encode())
    assert message == "a.json: track.pieces[2]: its free space is not one connected polygon"


def test_a_csv_download_holds_no_text_from_the_file(address):
    log = poses([(0, 1, 2, 0)], source=f"=1+1 {MARKUP}")
    packet = b'\x10\0\0\0{"suffix":"csv"}' + json.dumps(log).encode()
    status, _, table = request(address, "POST", "/api/export", packet)
    assert (status, table.splitlines()[1:]) == (200, [b",0.0,1.0,2.0,0.0,,,"])


def test_a_taken_port(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"cannot listen on port {port}"), serving(port=port):
            pass
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with serving() as address:
            assert urlsplit(address).port != port
            assert request(address, "GET", "/")[0] == 200


def test_serving_and_opening_load_no_numba(folder):
    command = [sys.executable, "-c", WITHOUT_NUMBA, folder / "run"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "3\n"), result.stderr
