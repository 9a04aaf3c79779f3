"""A ROS bag reaches the page when it is given, and when it is opened there."""

from playwright.sync_api import expect

from tests.inspector.browser.servers import serving
from tests.race.logs.driving import write_ring
from tests.race.logs.test_import import with_scans, written


def test_a_given_bag_opens_on_its_track_and_another_can_be_opened(blank, tmp_path):
    with serving([with_scans(tmp_path, "sqlite3"), write_ring(tmp_path / "ring.csv")]) as address:
        blank.visit(address)
        expect(blank.heading).to_contain_text("20 samples")
        assert blank.picked("Track").startswith("ring")
        blank.open(written(tmp_path, "ros1").read_bytes(), "monday.bag")
        expect(blank.heading).to_contain_text("200 samples")
