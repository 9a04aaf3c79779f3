"""Recording, opening, refusing, downloading and verifying."""

import json

import pytest
from playwright.sync_api import expect

from pilotlab.inspector import calls
from pilotlab.inspector.race import calls as race_calls
from pilotlab.race.record import recorder, verify
from pilotlab.race.record.recording import open_race
from tests.inspector.browser.servers import serving
from tests.inspector.examples import MARKUP, as_json, columns, crash, delayed, document, lap, poses
from tests.race.record.examples import edited

REFUSALS = [
    ("frames", [], "missing samples"),
    ("frames.4", ..., "missing samples: tick 24 is due"),
    ("frames.3.state.x_m", float("nan"), "frames[3].state.x_m: non-finite value"),
    ("frames.3.decision.inputs", [0.5], "invalid sensor layout"),
    ("frames.3.applied.steering", 0.123, "is not the normalised raw value"),
    ("frames.3.decision.tick", 18, "decision tick in the future"),
    ("frames.3.decision.tick", 2, "decision tick goes backwards"),
    ("frames.3.state.contacts", 900, "contact counter falls"),
    ("version", 4, "must be the integer 1, 2 or 3"),
]


def test_record_for_a_time_or_a_lap(ui):
    ui.pick("Track", "meadow")
    expect(ui.button("Record")).to_be_disabled()
    ui.pick("Policy", "files/run/policy.json")
    for length, samples in (("5 s", 51), ("15 s", 151), ("Lap", len(columns(lap())["tick"]))):
        ui.click(length)
        ui.click("Record")
        expect(ui.heading).to_contain_text(f"Recorded here{samples} samples")
    expect(ui.heading).to_contain_text(f"lap {columns(lap())['time_s'][-1]:.3f} s")
    assert ui.sample == 0
    name, file = ui.download("Download recording")
    assert (name, columns(file)) == ("meadow-run-lap.mcap", columns(lap()))


def test_a_lap_that_never_ends_does_not_hang(ui, monkeypatch):
    monkeypatch.setattr(race_calls, "GIVE_UP_S", 20)
    ui.pick("Track", "meadow")
    for policy, ending in (("parked", "stalled"), ("crawler", "still driving")):
        ui.pick("Policy", f"files/{policy}.json")
        ui.click("Record")
        expect(ui.alert).to_contain_text("No complete lap")
        expect(ui.alert).to_contain_text(ending)
    expect(ui.heading).to_contain_text("201 samples")


def test_a_recording_brings_its_track_starts_no_simulation_and_downloads_again(ui, monkeypatch):
    delayed()  # recorded while there is still a simulator
    with monkeypatch.context() as patch:
        patch.delattr(recorder, "start_drive")
        patch.delattr(verify, "Drive")
        ui.open(delayed(), "mine.mcap")
        assert (ui.picked("Track"), ui.picked("Policy")) == ("meadow (recorded)", "As recorded")
        assert len(ui.on_map("asphalt")) > 1000
        assert ui.download("Download recording") == ("mine.mcap", delayed())
        name, exchange = ui.download("Download formats", "Exchange file")
        assert (name, open_race(exchange).log) == ("mine.json", open_race(delayed()).log)
        name, table = ui.download("Download formats", "Table")
        assert (name, table[:12]) == ("mine.csv", b"tick,time_s,")
        ui.open(exchange, "again.json")
        assert ui.download("Download recording") == ("again.json", as_json(delayed()))
    ui.click("5 s")
    ui.click("Record")
    expect(ui.heading).to_contain_text("meadow-5s.mcap")


def test_each_refusal_has_its_message_and_loses_nothing(ui):
    ui.open(crash(), "good.mcap")
    ui.press("ArrowRight")
    for place, value, message in REFUSALS:
        ui.open(edited(document(delayed()), place, value), "bad.json")
        expect(ui.alert).to_contain_text("Recording refusedbad.json: ")
        expect(ui.alert).to_contain_text(message)
    expect(ui.heading).to_contain_text("good.mcap")
    assert ui.sample == 1
    ui.press("Escape")
    expect(ui.alert).to_be_hidden()


def test_a_recording_must_match_what_is_selected(ui):
    ui.pick("Track", "quarry")
    ui.open(lap())
    expect(ui.alert).to_contain_text("it was recorded on 'meadow', and 'quarry' is selected")
    ui.pick("Track", "meadow")
    ui.pick("Policy", "files/parked.json")
    ui.open(lap())
    expect(ui.alert).to_contain_text("does not match the selected policy")
    expect(ui.heading).to_contain_text("No recording")
    ui.click("Clear the selection and open it")
    expect(ui.heading).to_contain_text("run.mcap")
    ui.open(crash(), "next.mcap")  # what a recording brought is no selection
    expect(ui.heading).to_contain_text("next.mcap")


def test_provenance_is_a_claim_until_it_is_verified(ui):
    ui.open(delayed())
    ui.tab("Run")
    expect(ui.heading).to_contain_text("Unverified claim")
    expect(ui.panel).to_contain_text("own claim")
    expect(ui.panel).to_contain_text(open_race(delayed()).log.policy_hash)
    ui.click("Verify")
    expect(ui.heading).to_contain_text("Verified")
    expect(ui.panel).to_contain_text("Identical: a re-run matches all 31 samples")
    ui.open(edited(document(delayed()), "frames.5.state.x_m", 1.5))
    expect(ui.heading).to_contain_text("Unverified claim")
    ui.press("v")
    expect(ui.heading).to_contain_text("Re-run differs")
    expect(ui.panel).to_contain_text("Different at tick 30: x_m was recorded as 1.5")


def test_a_cut_recording_says_so(ui):
    ui.open(lap()[: len(lap()) * 3 // 4])
    expect(ui.heading).to_contain_text("Cut short")
    ui.tab("Run")
    expect(ui.panel).to_contain_text("The recording was cut short")
    ui.click("Verify")
    expect(ui.heading).to_contain_text("VerifiedCut short")
    assert ui.panel.text_content().count("The recording was cut short") == 1


def test_text_from_files_stays_text(ui):
    log = document(delayed()) | {"source": MARKUP}
    log["track"]["name"] = log["policy"]["car"]["name"] = MARKUP
    ui.open(log, f"{MARKUP}.json")
    ui.tab("Run")
    assert ui.picked("Track") == f"{MARKUP} (recorded)"
    expect(ui.heading).to_contain_text(MARKUP)
    assert ui.panel.get_by_text(MARKUP).count() == 3
    ui.open(log | {MARKUP: 1})
    expect(ui.alert).to_contain_text(MARKUP)
    assert ui.page.locator("img").count() == 1  # the logo


def test_a_dropped_file_opens_unless_it_is_too_large(blank, address, monkeypatch):
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "dropped.json"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    monkeypatch.setattr(calls, "MAX_BYTES", 2**20)
    blank.visit(address)
    blank.page.evaluate(drop, " " * 2**20 + "{}")
    expect(blank.alert).to_contain_text("dropped.json: is larger than the limit of 1 MiB")
    blank.page.evaluate(drop, json.dumps(document(delayed())))
    expect(blank.heading).to_contain_text("dropped.json")


@pytest.mark.parametrize(("path", "name"), [("crash.mcap", "crash.mcap"), ("run", "run/best.mcap")])
def test_the_page_starts_on_the_given_run(blank, folder, path, name):
    with serving([folder / path]) as address:
        blank.visit(address)
    expect(blank.heading).to_contain_text(name)
    expect(blank.button("Record")).to_be_enabled()
    assert blank.page.locator(".learning").is_visible() == (path == "run")
    blank.click("Verify")
    expect(blank.alert).to_contain_text("The server does not answer")


def test_a_training_folder_shows_its_learning_curve(ui):
    curve = ui.page.locator(".learning")
    ui.click("files/run/best.mcap")
    for text in ("3 generations", "mean 85best 120", "latest 73.25best 71.50"):
        expect(curve).to_contain_text(text)
    assert len(ui.painted(curve.locator("canvas").first, "accent")) > 50
    ui.pick("Policy", "files/parked.json")
    expect(curve).to_be_hidden()
    ui.click("Recordings to open")
    ui.click("files/damaged/best.mcap")
    ui.click("Clear the selection and open it")
    expect(ui.alert).to_contain_text("history.csv: line 2")
    expect(ui.heading).to_contain_text("damaged/best.mcap")


def test_a_given_log_of_poses_starts_on_the_given_track(blank, folder, tmp_path):
    (tmp_path / "car.json").write_text(json.dumps(poses([(0, 30, 0, 1.6), (1, 30, 1, 1.6)])))
    with serving([folder / "ring.csv", tmp_path / "car.json"]) as address:
        blank.visit(address)
    expect(blank.heading).to_contain_text("car.json")
    expect(blank.button("Track position")).to_be_visible()
    expect(blank.alert).to_be_hidden()
    assert blank.picked("Track") == "ring.csv"
