"""The inspector as a user meets it: by its labels, and by the pixels of its map."""

import base64
import io
import json
import re
import shutil

import numpy as np
from PIL import Image, ImageColor
from playwright.sync_api import expect

from tests.inspector.examples import without_secret

PATIENCE_MS = 90_000  # a first Record compiles, perhaps on busy cores
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The shell has no window to draw round the page, and takes a third less time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Asking for frames all the while would keep the browser as busy as the server that it waits for.
SETTLE = """async busy => {
    const frame = () => new Promise(requestAnimationFrame);
    const change = () => new Promise((done) => {
        const watcher = new MutationObserver(() => done(watcher.disconnect()));
        watcher.observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
    });
    for (await frame(); document.querySelector(busy); await frame()) await change();
    await frame();
}"""


def launch_chromium(playwright):
    """The one on PATH, or else Playwright's own."""
    found = map(shutil.which, BROWSERS)
    return playwright.chromium.launch(
        executable_path=next(filter(None, found), None), args=[*OFFLINE, "--disable-gpu"]
    )


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").replace(",", ""))


class Inspector:
    BUSY = "body:not([aria-busy=false])"

    def __init__(self, page):
        self.page = page
        self.address = ""
        self.served = {"about:blank"}
        self.faults = []
        self.alert = page.locator("[role=alert]")
        self.trouble = page.locator("#trouble")
        self.panel = page.locator("[role=tabpanel]")
        self.heading = page.locator("#recording")
        self.timeline = page.locator("[role=slider]")
        self.caption = page.locator("[role=note]")
        self.map = page.locator(".viewport")
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        page.on("console", self._note_console)
        page.on("request", self._note_request)

    def _note_console(self, message):
        if message.type == "error" and not re.search(
            "status of (401|422|50.)|ERR_CONNECTION_", message.text
        ):
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(tuple(self.served)):
            self.faults.append(request.url)

    def go(self, address):
        self.address = without_secret(address)
        self.served.add(self.address)
        self.page.goto(address)

    def visit(self, address):
        self.go(address)
        self.settle()

    def settle(self):
        """Wait until all that was asked for is done and drawn."""
        self.page.evaluate(SETTLE, self.BUSY)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def picker(self, label):
        return self.page.locator(f"select[aria-label='{label}']")

    def pick(self, label, choice):
        self.picker(label).select_option(label=choice)
        self.settle()

    def picked(self, label):
        return self.picker(label).evaluate("select => select.selectedOptions[0].text")

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def open(self, file, name="run.mcap", using="Open recording", *, leaves=False):
        """`file` is bytes, or plain data to save as JSON. It `leaves` if it is for another view."""
        if not isinstance(file, bytes):
            file, name = json.dumps(file).encode(), name.replace(".mcap", ".json")
        with self.page.expect_file_chooser() as chooser:
            self.button(using).click()
        page = self.page
        with page.expect_event("load") if leaves else page.expect_response("**/api/open"):
            chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": file})
        self.settle()

    def download(self, *buttons):
        with self.page.expect_download() as started:
            for name in buttons:
                self.page.get_by_role("button", name=name).first.click()
        return started.value.suggested_filename, started.value.path().read_bytes()

    def suggest_route(self):
        self.click("Suggested route")
        expect(self.caption).to_contain_text("geometric guide")
        self.settle()

    @property
    def sample(self):
        return int(self.timeline.get_attribute("aria-valuenow"))

    def point_in(self, locator, across, down=0.5):
        box = locator.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def scrub(self, share):
        self.page.mouse.click(*self.point_in(self.timeline, share))
        self.settle()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()
        self.settle()

    def fields(self):
        """The text of each value in the panel, by its column."""
        script = "all => all.map(value => [value.dataset.field, value.textContent])"
        return dict(self.panel.locator("span[data-field]").evaluate_all(script))

    def gauge(self, name):
        return self.page.locator(f".heads-up [aria-label='{name}']")

    def chart(self, name):
        return self.page.locator(f".strip[aria-label='{name}']")

    def colour(self, name):
        script = "name => getComputedStyle(document.body).getPropertyValue(name)"
        return np.array(ImageColor.getrgb(self.page.evaluate(script, f"--{name}"))[:3])

    def pixels(self, canvas):
        data = base64.b64decode(canvas.evaluate("canvas => canvas.toDataURL()").split(",")[1])
        return np.array(Image.open(io.BytesIO(data)).convert("RGBA"), int)

    def painted(self, canvas, colour, opacity=190):
        """The column and row of each pixel in that colour."""
        pixels = self.pixels(canvas)
        near = pixels[..., 3] >= opacity
        for channel, level in enumerate(self.colour(colour)):
            near &= np.abs(pixels[..., channel] - level) < 14
        return np.argwhere(near)[:, ::-1] + 0.5

    def on_map(self, colour, opacity=190):
        """Where the map shows a colour, in the track file's coordinates."""
        layer = self.map.locator("canvas").nth(
            int(colour in ("car", "ghost", "ray", "opponent", "obstacle"))
        )
        corner, metres = self.camera()
        return corner + self.painted(layer, colour, opacity) * (metres, -metres)

    def car(self, colour="car"):
        """The middle of the body."""
        points = self.on_map(colour)
        return (points.min(axis=0) + points.max(axis=0)) / 2

    def camera(self):
        """The map's top left corner and the metres to a pixel, as the pointer reads them."""
        box, readings = self.map.bounding_box(), []
        for across in (200, 500):
            self.page.mouse.move(box["x"] + across, box["y"] + 200)
            words = self.page.locator(".scale .pointer").text_content().split()
            readings.append(np.array([number(words[1]), number(words[3])]))
        metres = (readings[1][0] - readings[0][0]) / 300
        return readings[0] - (200 * metres, -200 * metres), metres
