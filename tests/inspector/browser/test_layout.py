"""One screen, two themes, and the keyboard."""

from playwright.sync_api import expect

from tests.inspector.examples import crash

OUT_OF_PLACE = """() => {
    const bars = "html, #toolbar, #world-controls, #transport fieldset, .tabs, .page, .gutter";
    const spilling = [...document.querySelectorAll(bars)]
        .filter((bar) => bar.scrollWidth > bar.clientWidth);
    const [layers, camera] = [...document.querySelectorAll(".layers, [aria-label=Camera]")]
        .map((part) => part.getBoundingClientRect());
    return [
        ...spilling.map((bar) => bar.id || bar.className || bar.tagName),
        ...(document.documentElement.scrollHeight > innerHeight ? ["height"] : []),
        ...(layers.right > camera.left && layers.bottom > camera.top ? ["layers"] : []),
    ];
}"""


def test_everything_fits_one_laptop_screen(ui):
    ui.click("files/run/best.mcap")
    ui.open(crash(), "a-name-" * 20 + ".mcap", using="Add ghost")
    for width, height in ((1280, 720), (1440, 900), (1100, 640)):
        ui.page.set_viewport_size({"width": width, "height": height})
        for tab in "123456":
            ui.press(tab)
            assert ui.page.evaluate(OUT_OF_PLACE) == [], (width, tab)


CUT_OFF = """() => {
    const room = document.querySelector(".map").clientHeight;
    const isWhole = (part) => {
        const { left, right, top, bottom } = part.getBoundingClientRect();
        const corners = [[left + 4, top + 4], [right - 4, bottom - 4]];
        if (part.matches(".legend")) return part.scrollWidth <= part.clientWidth;
        if (part.matches(".heads-up")) return part.offsetTop + part.offsetHeight < room;
        const gauges = document.querySelector(".heads-up").getBoundingClientRect();
        const isBeside = left > gauges.right || top > gauges.bottom || bottom < gauges.top;
        if (!isBeside) return false;
        return corners.every((corner) => part.matches(".strip, :disabled")
            ? document.elementsFromPoint(...corner).includes(part)
            : part.contains(document.elementFromPoint(...corner)));
    };
    return [...document.querySelectorAll("button, select, .heads-up, .legend, .strip")]
        .filter((part) => part.checkVisibility() && !part.closest(".page, .marks"))
        .filter((part) => !isWhole(part))
        .map((part) => part.ariaLabel || part.textContent);
}"""


def test_no_control_is_cut_off_in_a_small_window(ui):
    ui.page.set_viewport_size({"width": 1024, "height": 700})
    ui.click("files/run/best.mcap")
    assert ui.page.evaluate(CUT_OFF) == []
    ui.open(crash(), using="Add ghost")
    ui.press("i")
    expect(ui.gauge("Time lost")).to_be_visible()
    ui.settle()
    assert ui.page.evaluate(CUT_OFF) + ui.page.evaluate(OUT_OF_PLACE) == []


def test_the_theme_follows_the_system_until_it_is_chosen(ui):
    def is_dark():
        return ui.colour("surface").max() < 60

    ui.pick("Track", "meadow")
    assert is_dark()
    ui.page.emulate_media(color_scheme="light")
    ui.settle()
    assert not is_dark()
    assert len(ui.on_map("asphalt")) > 1000
    ui.press("t")
    ui.visit(ui.address)
    assert is_dark()
    ui.page.evaluate("localStorage.clear()")
    ui.page.emulate_media(color_scheme="dark")


def test_keys_are_listed_and_leave_typing_and_focused_buttons_alone(ui):
    ui.open(crash())
    ui.press("Space")  # the click on Open recording must not have kept the focus
    expect(ui.button("Pause")).to_be_visible()
    ui.press("Home", "?")
    expect(ui.page.get_by_role("dialog")).to_contain_text("Previous or next sample")
    ui.press("ArrowRight", "Escape", "2")
    ui.page.get_by_label("Filter fields").focus()
    ui.press("s", "End")
    ui.button("Next sample").focus()
    ui.press("Space")
    assert ui.sample == 1
    expect(ui.button("Smoothing")).to_have_attribute("aria-pressed", "false")
