"""The shmup view as a user meets it."""

from pilotlab.shmup.play.picture.art import INKS
from tests.inspector.browser.page import Inspector
from tests.shmup.lab.shows import places_of

PATHS = "Swarm / formation paths (analysis)"


class Shooter(Inspector):
    BUSY = f"{Inspector.BUSY}, .arcade[aria-busy=true]"  # with the playhead's frame or its analysis

    def __init__(self, tab):
        self.__dict__ = tab.__dict__  # the same page, and the same list of faults

    def go_to(self, frame):
        """By a click on the timeline, and then by steps."""
        self.scrub(min(frame / int(self.timeline.get_attribute("aria-valuemax")), 0.999))
        steps = frame - self.sample
        self.press(*["ArrowRight" if steps > 0 else "ArrowLeft"] * abs(steps))
        assert self.page.locator(".field").get_attribute("data-frame") == str(frame)

    def summaries(self):
        """The recorded column and the analysis, each by the names of its rows."""
        rows = self.page.locator(".summaries tbody tr").evaluate_all(
            "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        )
        return [{row[0]: row[side] for row in rows} for side in (1, 2)]

    def gauges(self):
        values = self.page.locator(".gauges .value").all_text_contents()
        return dict(zip(("shield", "lives", "score", "cash"), values, strict=True))

    def legend(self, side="Analysis"):
        return self.page.get_by_label(f"{side} overlays").locator("p").all_text_contents()

    def layer(self, overlay=True):
        return self.pixels(self.page.locator(".field canvas").nth(int(overlay)))

    def places(self, colour, width=320, *, overlay=True):
        """Where the field shows a colour or an ink, in the game's pixels."""
        pixels = self.layer(overlay)
        pixels[pixels[..., 3] < 100] = 0
        return places_of(pixels, INKS.get(colour, colour), 12) * width / pixels.shape[1]

    def click_at(self, x, y, width=320):
        box = self.page.locator(".field").bounding_box()
        scale = box["width"] / width
        self.page.mouse.click(box["x"] + x * scale, box["y"] + y * scale)
        self.settle()

    def mode(self):
        return self.page.locator("[aria-label='Analysis mode'] [aria-pressed=true]").text_content()
