"""A replay of AI Learns To Drive finds its track, however it reaches the page."""

import json

import pytest
from playwright.sync_api import expect

from tests.inspector.browser.page import number
from tests.inspector.browser.servers import serving
from tests.race.record.altd_replays import replay, save_ring
from tests.race.track.altd_files import SAMPLER, save_track


def test_a_given_replay_opens_on_the_track_beside_it(blank, tmp_path):
    ring, path = save_ring(tmp_path / "ring.track"), tmp_path / "replay.json"
    save_track(tmp_path / "another.track", SAMPLER)
    path.write_text(json.dumps(replay(ring)))
    with serving(path) as address:
        blank.visit(address)
        expect(blank.heading).to_contain_text("102 samples · lap 8.000 s")
        assert blank.picked("Track").startswith("ring")
        expect(blank.alert).to_be_hidden()
        blank.tab("Black box")
        assert blank.fields()["input_0_ray_-30"] == "not recorded"
        blank.press("End")
        fields = blank.fields()
        assert number(fields["input_0_ray_-30"]) == 0.5
        assert number(fields["applied_throttle"]) == 0.75
        assert number(fields["metric_score"]) == 60.2
        assert fields["boost_energy"] == "not recorded"
        assert blank.car() == pytest.approx((48.4, -29.1), abs=0.5)
        blank.tab("Events")
        expect(blank.panel).to_contain_text("Wall contact, counter +2")
        expect(blank.panel).to_contain_text("Became inactive")


def test_the_page_opens_both_files_and_refuses_another_track(blank, tmp_path):
    ring = save_ring(tmp_path / "ring.track")

    def open_track(path):
        with blank.page.expect_file_chooser() as chooser:
            blank.button("Open recording").click()
        with blank.page.expect_response("**/api/race/track-file"):
            chooser.value.set_files(path)
        blank.settle()

    with serving(()) as address:
        blank.visit(address)
        blank.open(replay(ring, version=1))
        expect(blank.caption).to_contain_text(".track file was not found")
        expect(blank.panel).to_contain_text("unavailable: a version 1 replay")
        open_track(save_track(tmp_path / "another.track", SAMPLER))
        expect(blank.alert).to_contain_text("its track_sha256 is not that of 'another'")
        open_track(ring)
        expect(blank.heading).to_contain_text("lap 8.000 s")
        blank.open(replay(ring, ticks=30))
        expect(blank.heading).to_contain_text("6 samples · no complete lap")
        assert blank.picked("Track").startswith("ring")


def test_a_folder_lists_both_kinds_of_file(blank, tmp_path):
    (tmp_path / "tracks").mkdir()
    ring = save_ring(tmp_path / "tracks" / "ring.track")
    (tmp_path / "first.json").write_text(json.dumps(replay(ring)))
    with serving(tmp_path) as address:
        blank.visit(address)
        expect(blank.picker("Track")).to_contain_text("tracks/ring.track")
        expect(blank.heading).to_contain_text("lap 8.000 s")
