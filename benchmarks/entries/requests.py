"""What the inspector's page asks of its server, through a real one on loopback."""

import json
import struct
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

from benchmarks.entries.commands import FailedError
from pilotlab.inspector.server import serving

_servers = ExitStack()  # they end with the process, which serves one row


class Page:
    def __init__(self, *paths) -> None:
        self._address = urlsplit(_servers.enter_context(serving(paths, port=0)))

    def ask(self, name, file=b"", /, **header):
        """The answer's header. The rest is dropped as it comes, so that it takes no memory here."""
        text, connection = json.dumps(header).encode(), HTTPConnection(self._address.netloc)
        body = struct.pack("<I", len(text)) + text + file
        connection.request("POST", f"/api/{name}?{self._address.query}", body)
        answer = connection.getresponse()
        if answer.status != 200:
            raise FailedError(f"{name}: {answer.read().decode()}")
        is_packet = name != "export"
        header = answer.read(*struct.unpack("<I", answer.read(4))) if is_packet else "{}"
        while answer.read(2**20):
            pass
        return json.loads(header)

    def key(self, kind):
        return next(found["key"] for found in self.ask("library")["found"] if found["kind"] == kind)


def _upload(name, source, /, **header):
    def entry(files):
        path = getattr(files, source)
        data = (path / "film.mcap" if path.is_dir() else path).read_bytes()
        return partial(Page().ask, name, data, **header)

    return entry


def _listed(name, source, kind):
    def entry(files):
        page = Page(getattr(files, source))
        return partial(page.ask, name, key=page.key(kind))

    return entry


def _on_track(name):
    def entry(files):
        page = Page(files.circuit)
        track = page.ask("race/track", key=page.key("track"))["document"]
        policy = page.ask("race/policy", key="bundled:gt")["document"]
        return partial(page.ask, name, track=track, policy=policy)

    return entry


def _stretch(name, source="flight", first=1000, **header):
    def entry(files):
        page = Page()
        opened = page.ask("open", getattr(files, source).read_bytes())
        key, count = opened.get("key") or opened["logged"]["scans"], files.pick(5, 50)
        return partial(page.ask, name, key=key, first=first, count=count, **header)

    return entry


def _library(files):
    for number in range(files.pick(20, 500)):
        (files.folder / "shelf" / str(number // 20)).mkdir(parents=True, exist_ok=True)
        path = files.folder / "shelf" / str(number // 20) / f"{number}.mcap"
        if not path.exists():
            path.hardlink_to(files.clip)
    return lambda: Page(files.folder / "shelf").ask("library")


_SAMPLES, _FLIGHTS, _KM, _FRAMES = "600, 30,000 samples", "1, 5 levels", "2, 20 km", "5, 50 frames"
_FILMS = "640x360, 1920x1080"
_ROWS = [
    ("library, with serving", "20, 500 files", _library),
    ("open, race", _SAMPLES, _upload("open", "drive")),
    ("open, real car", "30 s, 2 minutes", _upload("open", "log")),
    ("open, shmup", _FLIGHTS, _upload("open", "flight")),
    ("open, film", _FILMS, _upload("open", "pictures")),
    ("verify, race", _SAMPLES, _upload("verify", "drive")),
    ("export, race json", _SAMPLES, _upload("export", "drive", suffix="json")),
    ("export, shmup json", _FLIGHTS, _upload("export", "flight", suffix="json")),
    ("race/track", _KM, _listed("race/track", "circuit", "track")),
    ("race/track-file", "16, 160 tiles", _upload("race/track-file", "game_track", name="a.track")),
    ("race/policy", "", lambda files: partial(Page().ask, "race/policy", key="bundled:gt")),
    *(
        (f"race/{name}", _KM, _listed(f"race/{name}", "run", "training"))
        for name in ("training", "generations", "champion")
    ),
    *(
        (f"race/{name}", _KM, _on_track(f"race/{name}"))
        for name in ("record", "simulate", "route", "racing-line")
    ),
    ("race/scans", "5, 50 scans", _stretch("race/scans", "log", first=0)),
    ("shmup/scenes", _FRAMES, _stretch("shmup/scenes")),
    ("shmup/analysis", _FRAMES, _stretch("shmup/analysis", paths=True)),
    ("shmup/body", _FRAMES, _stretch("shmup/body")),
    ("shmup/pictures", _FRAMES, _stretch("shmup/pictures", "emulated", first=100)),
    ("film/reel", _FILMS, _upload("film/reel", "pictures")),
]
REQUESTS = [(f"inspector {name}", sizes, entry) for name, sizes, entry in _ROWS]
