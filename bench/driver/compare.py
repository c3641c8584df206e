"""Compares two saved runs."""

from .catalog import WEIR
from .errors import UserError
from .report import machine_line
from .results import Metric, Outcome, Results, Series, ratio
from .table import Table, figure

LEAST_SAMPLES = 3
LEAST_CHANGE = 1.03


def change(old: Metric, new: Metric) -> str:
    """A change counts only if the two runs' ranges do not overlap."""
    if min(len(old.samples), len(new.samples)) < LEAST_SAMPLES:
        return "too few runs"
    if max(new.samples) < min(old.samples) and new.median * LEAST_CHANGE < old.median:
        return "better"
    if min(new.samples) > max(old.samples) and new.median > old.median * LEAST_CHANGE:
        return "WORSE"
    return ""


def standing(series: Series, metric: str, outcome: Outcome) -> str:
    best = outcome.best_peer(metric, series.workers, series.scale)
    if best is None:
        return ""
    return f"{ratio(series.metrics[metric].median, best.metrics[metric].median):.2f}"


def cells(metric: str, was: Series, old: Outcome, now: Series, new: Outcome) -> list[str]:
    before, after = was.median(metric), now.median(metric)
    if before is None or after is None:
        return [metric, was.status, now.status, "", "", "", ""]
    unit = now.metrics[metric].unit
    if was.metrics[metric].unit != unit:
        return [metric, "", "", "", "", "", "the unit has changed"]
    return [
        f"{metric}, {unit}",
        figure(before),
        figure(after),
        f"{ratio(after, before):.2f}",
        standing(was, metric, old),
        standing(now, metric, new),
        change(was.metrics[metric], now.metrics[metric]),
    ]


def rows(name: str, old: Outcome, new: Outcome, with_peers: bool) -> list[list[str]]:
    return [
        [name, now.label, str(now.workers), "" if now.scale == 1 else f"{now.scale:g}x"]
        + cells(metric, was, old, now, new)
        for now in new.series
        if with_peers or now.runtime == WEIR
        if (was := old.find(now.label, now.workers, now.scale))
        for metric in new.metrics
    ]


def compare(old: Results, new: Results, markdown: bool, with_peers: bool = False) -> str:
    columns = "workload runtime >workers >count metric >old >new".split()
    columns += [">new / old", ">old / best peer", ">new / best peer", "change"]
    table = Table(f"From {old.date} to {new.date}", columns)
    for name, outcome in new.workloads.items():
        if name in old.workloads:
            table.rows += rows(name, old.workloads[name], outcome, with_peers)
    if not table.rows:
        raise UserError("the two runs have no workload and worker count in common")

    text = table.render(markdown)
    for which, run, other in (("old", old, new), ("new", new, old)):
        if only := [name for name in run.workloads if name not in other.workloads]:
            text += f"\nOnly in the {which} run: {', '.join(only)}\n"
    if machine_line(old) != machine_line(new):
        text += "\nThe machines differ, so trust only the ratios to the best peer.\n"
    return text
