"""What a frame's subtiles gave, in the order in which they ran, as log records."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from pilotlab.film.scene import MAX_SIDE_PX
from pilotlab.film.schedule.settings import Schedule
from pilotlab.film.tiling import Tiling

Ints = NDArray[np.int64]
Flag = Literal[0, 1]
Order = Annotated[list[int], Meta(min_length=1, max_length=MAX_SIDE_PX)]
Phase = Literal["cold_start_seed", "cold_start_prior_ranked", "warm_start_ranked"]
Source = Literal["baseline", "history", "history_plus_prior", "persistent_prior"]
FramePhase = Literal[
    "cold_start_seed_only", "cold_start_prior_ranked", "mixed_warm_start", "warm_start_ranked"
]

SEED_ONLY_NOTE = (
    "This run never left the seed phase, so it is no scheduler result. Render more than one frame."
)

_MODES = {
    "off": "off",
    "observe": "observe_only",
    "reorder": "experimental_reorder_only",
    "priors": "experimental_reorder_only_persistent_priors",
}
# By whether a band has history, and whether it has a prior.
_GROUNDS: dict[tuple[bool, bool], tuple[Phase, Source]] = {
    (False, False): ("cold_start_seed", "baseline"),
    (False, True): ("cold_start_prior_ranked", "persistent_prior"),
    (True, False): ("warm_start_ranked", "history"),
    (True, True): ("warm_start_ranked", "history_plus_prior"),
}


class Plan(NamedTuple):
    order: Ints  # [band, position]: the subtiles to trace
    ranked: Ints  # the whole ranking, whether or not it is followed
    has_history: bool
    has_prior: NDArray[np.bool_]  # [band]


class Counts(NamedTuple):
    """[band, subtile]. Only rules version 1 left subtiles stale: untraced, and counting nothing."""

    rays: Ints
    hits: Ints
    no_candidate: Ints
    stale: NDArray[np.bool_]


class ExecOrder(msgspec.Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """One band of one frame."""

    frame: int
    band: int
    y: int
    height: int
    phase: Phase
    source: Source
    prior_contributed: Flag
    cold_start_reduced: Flag
    rays: int
    hits: int
    no_cand_rays: int
    first_hit_ordinal: int | None
    hit50_ordinal: int | None
    order: Order
    would_order: Order | None = None  # with `observe`


class ExecSummary(msgspec.Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """One frame. Shares and ordinals are None where nothing was hit."""

    frame: int
    mode: str
    frame_phase: FramePhase
    rank_active: Flag
    cut: Flag
    rays: int
    total_hits: int
    bands_with_hits: int
    prior_bands_with_hits: int
    prior_only_bands_with_hits: int
    prior_contrib_bands_with_hits: int
    exec_top1_share: float | None
    exec_top2_share: float | None
    exec_top3_share: float | None
    avg_first_hit_ordinal: float | None
    avg_hit50_ordinal: float | None
    stale_subtiles: int
    out_of_steps: int
    filled_pixels: int | None = None  # in a preview
    # With `observe`: what the ranked order would have given.
    would_top1_share: float | None = None
    would_top2_share: float | None = None
    would_top3_share: float | None = None
    would_first_hit_ordinal: float | None = None
    would_hit50_ordinal: float | None = None


class _Progress(NamedTuple):
    """How early an order reaches the hits."""

    first: list[int | None]  # [band]
    half: list[int | None]
    figures: tuple[float | None, ...]  # the three shares, then the two mean ordinals


def frame_logs(
    frame: int,
    cut: bool,
    out_of_steps: int,
    tiling: Tiling,
    schedule: Schedule,
    plan: Plan,
    counts: Counts,
) -> tuple[list[ExecOrder], ExecSummary]:
    ran, observes = _progress(counts.hits, plan.order), schedule.mode == "observe"
    rays, hits, no_candidate = (table.sum(axis=1).tolist() for table in counts[:3])
    orders, edges, bands = plan.order.tolist(), tiling.y_edges.tolist(), []
    for band, has_prior in enumerate(plan.has_prior.tolist()):
        phase, source = _GROUNDS[plan.has_history, has_prior]
        bands.append(
            ExecOrder(
                frame=frame,
                band=band,
                y=edges[band],
                height=edges[band + 1] - edges[band],
                phase=phase,
                source=source if schedule.reorders else "baseline",
                prior_contributed=_flag(has_prior),
                cold_start_reduced=_flag(source == "persistent_prior"),
                rays=rays[band],
                hits=hits[band],
                no_cand_rays=no_candidate[band],
                first_hit_ordinal=ran.first[band],
                hit50_ordinal=ran.half[band],
                order=orders[band],
                would_order=plan.ranked[band].tolist() if observes else None,
            )
        )
    with_hits = [band for band in bands if band.hits]
    with_prior = sum(band.prior_contributed for band in with_hits)
    would = _progress(counts.hits, plan.ranked).figures if observes else (None,) * 5
    return bands, ExecSummary(
        frame=frame,
        mode=_MODES[schedule.mode],
        frame_phase=_frame_phase({band.phase for band in bands}),
        rank_active=_flag(any(band.source != "baseline" for band in bands)),
        cut=_flag(cut),
        rays=sum(rays),
        total_hits=sum(hits),
        bands_with_hits=len(with_hits),
        prior_bands_with_hits=with_prior,
        prior_only_bands_with_hits=sum(band.cold_start_reduced for band in with_hits),
        prior_contrib_bands_with_hits=with_prior,  # a prior that exists always takes part
        exec_top1_share=ran.figures[0],
        exec_top2_share=ran.figures[1],
        exec_top3_share=ran.figures[2],
        avg_first_hit_ordinal=ran.figures[3],
        avg_hit50_ordinal=ran.figures[4],
        stale_subtiles=int(counts.stale.sum()),
        out_of_steps=out_of_steps,
        filled_pixels=None
        if schedule.budget is None
        else math.prod(tiling.traced_shape) - sum(rays),
        would_top1_share=would[0],
        would_top2_share=would[1],
        would_top3_share=would[2],
        would_first_hit_ordinal=would[3],
        would_hit50_ordinal=would[4],
    )


def left_seed_phase(summaries: Iterable[ExecSummary]) -> bool:
    return any(summary.frame_phase != "cold_start_seed_only" for summary in summaries)


def log_line(record: ExecOrder | ExecSummary) -> str:
    pairs = (f"{key}={_spelled(value)}" for key, value in msgspec.to_builtins(record).items())
    return f"[TileMetrics][{type(record).__name__}] {' '.join(pairs)}"


def log_json(record: ExecOrder | ExecSummary) -> bytes:
    return msgspec.json.encode({"log": type(record).__name__} | msgspec.to_builtins(record))


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "none" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _flag(value: bool) -> Flag:
    return 1 if value else 0


def _frame_phase(phases: set[Phase]) -> FramePhase:
    if len(phases) > 1:
        return "mixed_warm_start"
    (phase,) = phases
    return "cold_start_seed_only" if phase == "cold_start_seed" else phase


def _progress(hits: Ints, order: Ints) -> _Progress:
    so_far = np.take_along_axis(hits, order, axis=1).cumsum(axis=1)
    totals = so_far[:, -1]
    first = np.where(totals, (so_far > 0).argmax(axis=1) + 1, 0).tolist()
    half = np.where(totals, (2 * so_far >= totals[:, None]).argmax(axis=1) + 1, 0).tolist()
    figures: tuple[float | None, ...] = (None,) * 5
    if bands := int(np.count_nonzero(totals)):
        summed = so_far.sum(axis=0).tolist()
        shares = (summed[:top][-1] / summed[-1] for top in (1, 2, 3))
        figures = (*shares, sum(first) / bands, sum(half) / bands)
    return _Progress([n or None for n in first], [n or None for n in half], figures)
