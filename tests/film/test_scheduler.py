import json
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.film.render import render_frames
from pilotlab.film.scene import Film
from pilotlab.film.scene_file import bundled_scenes, load_scene
from pilotlab.film.schedule.logs import Counts, log_line
from pilotlab.film.schedule.priors import Prior, Priors, load_priors, save_priors
from pilotlab.film.schedule.scheduler import Scheduler
from pilotlab.film.schedule.settings import Schedule
from pilotlab.film.stage import Stage
from pilotlab.film.tiling import Tiling
from tests.film.scenes import moving, small
from tests.naive.film import BandScheduler

# As version 1 of the format was first written. Every later release must read it.
PRIORS_V1 = (
    '{"format":"pilotlab-priors","version":1,"slices":[{"y":18,"height":6,"x":40,"width":8,'
    '"rays":22.2,"hits":16.65,"no_candidate":0.0,"passes":1.85}]}\n'
)


def run(scene, mode, frames=None, **options):
    return list(render_frames(scene, frames, schedule=Schedule(mode), **options))


def figures(summary):
    shares = summary.exec_top1_share, summary.exec_top2_share, summary.exec_top3_share
    return (*shares, summary.avg_first_hit_ordinal, summary.avg_hit50_ordinal)


def test_curved_minimal_gives_the_published_table_and_figures():
    cold, *warm = run("curved_minimal", "reorder", 3)
    expected = np.zeros((8, 10), int)
    expected[2:5, 4:6] = [(3, 5), (9, 9), (2, 2)]
    assert (cold.counts.hits == expected).all()
    assert cold.summary.rays == 920
    assert figures(cold.summary) == (0, 0, 0, 5, 16 / 3)
    assert [figures(frame.summary) for frame in warm] == [(16 / 30, 1, 1, 1, 1)] * 2
    assert (cold.summary.frame_phase, cold.summary.rank_active) == ("cold_start_seed_only", 0)
    assert log_line(warm[0].bands[2]).startswith(
        "[TileMetrics][ExecOrder] frame=1 band=2 y=12 height=6 phase=warm_start_ranked"
        " source=history priorContributed=0 coldStartReduced=0 rays=120 hits=8 "
    )
    assert warm[0].bands[2].order[:2] == [5, 4]
    assert " execTop1Share=0.533 execTop2Share=1.000 " in log_line(warm[0].summary)


def test_curved_minimal_is_hit_below_its_impact_parameter_and_less_by_straight_rays():
    scene = load_scene("curved_minimal")
    end = Stage(scene).trace_rays([(b, 0, 9) for b in (2.7529, 2.75291)], (0, 0, -1))
    assert end.hit.tolist() == [0, -1]
    assert run(replace(scene, fields=()), "off")[0].summary.total_hits == 19


@pytest.mark.parametrize("mode", ["reorder", "priors"])
def test_the_backdrop_scene_is_one_grazing_ray_from_the_published_figures(mode):
    scene = load_scene("curved_minimal_backdrop")
    cold, warm = run(scene, mode, 2)
    assert figures(cold.summary) == (0, 0, 0, 4.5, 5.5)
    assert figures(warm.summary) == (36 / 80, 69 / 80, 76 / 80, 1, 1.5)
    # The ray of pixel (38, 26) skims the sphere, and clears the board's top by 0.06.
    ball, board = scene.objects
    taller = replace(scene, objects=(ball, replace(board, size=(18, 12.2, 0.25))))
    more = run(taller, mode, 2)[1]
    assert np.argwhere(more.arrays.hit != warm.arrays.hit).tolist() == [[13, 19]]
    assert np.round(figures(more.summary), 3).tolist() == [0.457, 0.864, 0.951, 1, 1.5]


@pytest.mark.parametrize("name", [*bundled_scenes(), "moving"])
def test_no_mode_or_thread_count_changes_a_bit(name):
    edges = {"antialias": 2, "edge_contrast": 20}
    stage = Stage(moving(**edges) if name == "moving" else small(name))

    def bits(mode, threads):
        frames = run(stage, mode, 6 if name == "moving" else 2, threads=threads)
        assert not any(frame.summary.out_of_steps or frame.stale.any() for frame in frames)
        return [array.tobytes() for frame in frames for array in (frame.picture, *frame.arrays)]

    baseline = bits("off", 1)
    for mode, threads in (
        ("off", 3),
        ("observe", 2),
        ("reorder", 1),
        ("reorder", 4),
        ("priors", 2),
    ):
        assert bits(mode, threads) == baseline


@pytest.mark.parametrize("threads", [1, 3])
def test_subtiles_are_traced_and_reported_in_the_logged_order(threads):
    reported = defaultdict(list)

    def note(done):
        reported[done.frame, done.band].append(done.subtile)
        filled = np.flatnonzero(done.arrays.depth[done.pixels[0]].any(axis=0)) // 8
        assert set(filled) == set(reported[done.frame, done.band])

    frames = run(moving(), "reorder", 3, threads=threads, on_subtile=note)
    assert reported == {(b.frame, b.band): b.order for frame in frames for b in frame.bands}
    assert any(order != sorted(order) for order in reported.values())


def test_a_failing_callback_stops_the_render():
    with pytest.raises(ZeroDivisionError):
        run(moving(), "off", threads=3, on_subtile=lambda done: 1 / (done.band - 2))


@pytest.mark.parametrize("mode", ["reorder", "priors"])
@pytest.mark.parametrize("count", [1, 7, 130])
def test_ranking_matches_a_plain_sort(mode, count):
    random = np.random.default_rng(count)
    scheduler = Scheduler(Tiling(Film(width=8 * count, height=8)), Schedule(mode))
    twin = BandScheduler(count, mode == "priors")
    for frame in range(12):
        if cut := frame % 5 == 4:
            twin.history = None
        assert scheduler.plan(cut).order.tolist() == [twin.order()]
        rays = random.choice([2, 4], (1, count))
        hits, no_candidate = random.integers(rays + 1), random.integers(rays + 1)
        scheduler.learn(Counts(rays, hits, no_candidate, rays < 0))
        twin.learn(np.stack([rays, hits, no_candidate], axis=-1)[0].tolist())


def test_observe_keeps_the_order_and_reports_what_reorder_achieves():
    for seen, ranked in zip(run(moving(), "observe"), run(moving(), "reorder"), strict=True):
        assert [band.would_order for band in seen.bands] == [band.order for band in ranked.bands]
        assert all(band.order == list(range(16)) for band in seen.bands)
        assert seen.summary.would_top1_share == ranked.summary.exec_top1_share
        assert seen.summary.would_hit50_ordinal == ranked.summary.avg_hit50_ordinal
        assert seen.summary.rank_active == 0


def test_a_cut_ends_history_but_not_priors():
    plain, remembered = run(moving(), "reorder"), run(moving(), "priors")
    assert [frame.bands[3].source for frame in plain[3:6]] == ["history", "baseline", "history"]
    assert [frame.bands[3].source for frame in remembered[3:6]] == [
        "history_plus_prior",
        "persistent_prior",
        "history_plus_prior",
    ]
    band, cut, after = remembered[4].bands[3], remembered[4].summary, remembered[5].summary
    assert (band.phase, band.prior_contributed, band.cold_start_reduced) == (cut.frame_phase, 1, 1)
    assert (cut.frame_phase, cut.cut) == ("cold_start_prior_ranked", 1)
    assert cut.prior_only_bands_with_hits == cut.prior_bands_with_hits == cut.bands_with_hits > 0
    assert after.prior_only_bands_with_hits == 0 < after.prior_contrib_bands_with_hits


def test_priors_decay_and_outlive_the_run(tmp_path):
    priors = Priors([Prior(999, 1, 0, 1, 1, 1, 0, 1)])
    run("curved_minimal", "priors", 2, priors=priors)
    save_priors(priors, tmp_path / "p")
    priors = load_priors(tmp_path / "p")
    kept = priors.slices[18, 6, 40, 8]
    assert (kept.rays, kept.hits, kept.passes) == pytest.approx((22.2, 16.65, 1.85))
    assert (999, 1, 0, 1) in priors.slices
    (first,) = run("curved_minimal", "priors", 1, priors=priors)
    assert first.summary.frame_phase == "cold_start_prior_ranked"
    assert figures(first.summary) == (16 / 30, 1, 1, 1, 1)


def test_priors_go_by_slice_and_not_by_band_number(tmp_path):
    (tmp_path / "p.json").write_text(PRIORS_V1)
    scene = load_scene("curved_minimal")
    (same,) = run(scene, "priors", 1, priors=load_priors(tmp_path / "p.json"))
    assert [band.order[0] for band in same.bands] == [0, 0, 0, 5, 0, 0, 0, 0]
    assert same.summary.frame_phase == "mixed_warm_start"
    other = replace(scene, film=replace(scene.film, band_height=5))
    (cold,) = run(other, "priors", 1, priors=load_priors(tmp_path / "p.json"))
    assert cold.summary.frame_phase == "cold_start_seed_only"


def test_reorder_ignores_priors(tmp_path):
    (tmp_path / "p.json").write_text(PRIORS_V1)
    given = run("curved_minimal", "reorder", 2, priors=load_priors(tmp_path / "p.json"))
    assert [f.bands for f in given] == [f.bands for f in run("curved_minimal", "reorder", 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PRIORS_V1.replace('"version":1', '"version":2'), "version 2.*upgrade"),
        (PRIORS_V1.replace("16.65", "99"), "more than rays"),
        (PRIORS_V1.replace("passes", "pases"), "did you mean 'passes'"),
        (PRIORS_V1[:-9], "not a priors file"),
        ("[" * 100_000, "not a priors file"),
        ("{}", "not a priors file"),
    ],
    ids=["newer", "impossible", "misspelt", "cut", "nested", "foreign"],
)
def test_bad_priors_are_refused(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_priors(tmp_path / "p.json")


@given(
    st.sampled_from(Prior.__struct_fields__), st.integers() | st.floats() | st.text() | st.none()
)
def test_any_value_in_priors_is_refused_or_gives_a_whole_order(tmp_path_factory, key, value):
    table, path = json.loads(PRIORS_V1), tmp_path_factory.mktemp("priors") / "p.json"
    table["slices"][0][key] = value
    path.write_text(json.dumps(table))
    try:
        priors = load_priors(path)
    except InputError:
        return
    tiling = Tiling(load_scene("curved_minimal").film)
    order = Scheduler(tiling, Schedule("priors"), priors).plan(False).order
    assert (np.sort(order) == np.arange(10)).all()


def test_a_frame_without_hits_has_no_shares_and_empty_subtiles_do_no_harm():
    scene = replace(moving(), objects=(), film=Film(width=30, height=20, stride=11, band_height=3))
    summary = run(scene, "priors", 2)[1].summary
    assert (summary.rays, figures(summary)) == (6, (None,) * 5)
