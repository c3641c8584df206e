"""Draws a run as an SVG: a panel for each workload, and a bar for each runtime at its best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .catalog import BASELINES, WEIR
from .errors import UserError
from .report import machine_line
from .results import Metric, Outcome, Results
from .table import figure

HEADLINE = ("fib", "nqueens", "uts_t3", "loop_100us", "submit", "yield", "governor", "sort", "gzip")
COLUMNS = 3
WEIR_COLOUR, PEER_COLOUR, BASELINE_COLOUR = "#0b6bcb", "#98a2ad", "#d5dae0"


@dataclass
class Panel:
    title: str
    bars: dict[str, Metric]  # best first


def panel(name: str, outcome: Outcome) -> Panel | None:
    """On the most workers that weir ran with. weir's bar is its default, not its best variant."""
    metric = outcome.metrics[0]
    usable = [s for s in outcome.series if s.scale == 1 and s.median(metric) is not None]
    workers = max((series.workers for series in usable if series.label == WEIR), default=0)
    if not workers:
        return None
    bars: dict[str, Metric] = {}
    for series in sorted(usable, key=lambda series: series.metrics[metric].median):
        rival = (series.is_peer or series.label == WEIR) and series.workers == workers
        if rival or series.runtime in BASELINES:
            bars.setdefault(series.runtime, series.metrics[metric])
    return Panel(f"{name} ({bars[WEIR].unit}, {workers} worker{'s' * (workers > 1)})", bars)


def colour(runtime: str) -> str:
    if runtime == WEIR:
        return WEIR_COLOUR
    return BASELINE_COLOUR if runtime in BASELINES else PEER_COLOUR


def draw_panel(axes: Any, content: Panel) -> None:
    metrics = content.bars.values()
    whiskers = [
        [metric.median - min(metric.samples) for metric in metrics],
        [max(metric.samples) - metric.median for metric in metrics],
    ]
    bars = axes.barh(
        list(content.bars),
        [metric.median for metric in metrics],
        xerr=whiskers,
        color=[colour(runtime) for runtime in content.bars],
        error_kw={"elinewidth": 0.7, "ecolor": "#30363d"},
    )
    axes.bar_label(bars, [figure(metric.median) for metric in metrics], padding=3)
    axes.set_title(content.title, loc="left", fontweight="bold", fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(results: Results, names: Sequence[str], path: Path) -> None:
    """With no names, draws the headline workloads, or all if the run has none of those."""
    ran = results.workloads
    names = names or [name for name in HEADLINE if name in ran] or list(ran)
    panels = [found for name in names if name in ran and (found := panel(name, ran[name]))]
    if not panels:
        raise UserError("the run has no figure for weir on those workloads")

    matplotlib.rcParams.update({"font.size": 8.5, "svg.hashsalt": WEIR})
    columns = min(COLUMNS, len(panels))
    rows = math.ceil(len(panels) / columns)
    page = Figure(figsize=(9.6, 1.8 * rows + 0.4), layout="constrained")
    for index, content in enumerate(panels):
        draw_panel(page.add_subplot(rows, columns, index + 1), content)
    caption = f"Shorter is better. Median and range, on {machine_line(results)}."
    page.supxlabel(caption, fontsize=8, parse_math=False)
    try:
        page.savefig(path, format="svg", metadata={"Date": None})
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
