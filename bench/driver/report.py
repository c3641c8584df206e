"""Puts a run's results into words and tables."""

from collections import Counter

from .results import OK, Metric, Outcome, Results, Series, ratio
from .table import Table, figure
from .targets import Verdict, verdicts

TOLERABLE_LOAD = 0.15


def machine_line(results: Results) -> str:
    cores = {(cpu.get("socket"), cpu.get("core")) for cpu in results.topology}
    cpu, kernel = results.machine.get("cpu", "unknown"), results.machine.get("kernel", "unknown")
    return f"{cpu}, {len(results.topology)} CPUs on {len(cores)} cores, {kernel}"


def heading(results: Results, markdown: bool) -> str:
    lines = [
        f"Command: `{results.command}`, on {results.date[:10]}",
        f"Machine: {machine_line(results)}",
        "Versions: " + "; ".join(f"{name} {text}" for name, text in results.versions.items()),
    ]
    return "".join(f"{'- ' if markdown else ''}{line}\n" for line in lines)


def spread(metric: Metric) -> str:
    """Half the range, as a share of the median."""
    if len(metric.samples) == 1:
        return ""
    return f"±{50 * (max(metric.samples) - min(metric.samples)) / (metric.median or 1):.0f}%"


def metric_cells(series: Series, name: str, outcome: Outcome) -> list[str]:
    median = series.median(name)
    if median is None:
        return ["", "", ""]
    best = outcome.best_peer(name, series.workers, series.scale)
    versus = f"{ratio(median, best.metrics[name].median):.2f}" if best else ""
    return [figure(median), spread(series.metrics[name]), versus]


def workload(name: str, outcome: Outcome) -> Table:
    units = {key: metric.unit for s in outcome.series for key, metric in s.metrics.items()}
    columns = ["runtime", ">workers", ">count"]
    for metric in outcome.metrics:
        columns += [f">{metric}, {units.get(metric)}", ">spread", ">/ best peer"]
    table = Table(f"{name}: {outcome.about}", [*columns, ">runs", "note"])
    first = outcome.metrics[0]

    def place(series: Series) -> tuple[float, ...]:
        return series.scale, series.workers, series.status != OK, series.median(first) or 0

    for series in sorted(outcome.series, key=place):
        row = [series.label, str(series.workers), "" if series.scale == 1 else f"{series.scale:g}x"]
        for metric in outcome.metrics:
            row += metric_cells(series, metric, outcome)
        runs = len(series.metrics[first].samples) if first in series.metrics else 0
        note = series.note if series.status == OK else f"{series.status}: {series.note}"
        table.rows.append([*row, str(runs), note])
    return table


def target_row(verdict: Verdict) -> list[str]:
    target = verdict.target
    figures = (verdict.ours, verdict.theirs)
    return [
        target.workload + target.label.removeprefix("weir"),
        str(target.workers),
        f"{target.metric}, {verdict.unit}" if verdict.unit else target.metric,
        verdict.against,
        *("" if value is None else figure(value) for value in figures),
        f"{target.faster:g}x faster" if target.faster else f"at most {target.within:g}x",
        "" if verdict.ratio is None else f"{verdict.ratio:.3f}",
        verdict.word,
    ]


def targets(judged: list[Verdict]) -> Table:
    tally = Counter(verdict.word.lower() for verdict in judged)
    return Table(
        "Targets: " + ", ".join(f"{count} {word}" for word, count in sorted(tally.items())),
        "workload >workers metric against >weir >other goal >measured verdict".split(),
        [target_row(verdict) for verdict in judged],
    )


def load_warning(results: Results) -> list[str]:
    loads = {k: v.other_load for k, v in results.workloads.items() if v.other_load > TOLERABLE_LOAD}
    if results.quick or not loads:
        return []
    return [f"Do not trust {', '.join(loads)}: other work used up to {max(loads.values())} CPUs"]


def ending(results: Results, markdown: bool) -> str:
    lines = load_warning(results)
    lines += [f"Skipped {peer}: {why}" for peer, why in results.missing.items()]
    lines += [
        f"FAILED {name}, {s.label} on {s.workers}: {s.note}" for name, s in results.failures()
    ]
    if results.quick:
        tally = Counter(s.status for outcome in results.workloads.values() for s in outcome.series)
        counts = ", ".join(f"{count} {status}" for status, count in tally.items())
        lines.append(f"Ran {len(results.workloads)} workloads for their results alone: {counts}")
    notes = "".join(f"{'- ' if markdown else ''}{line}\n" for line in lines)
    judged = [] if results.quick else verdicts(results)
    return "\n".join(filter(None, [targets(judged).render(markdown) if judged else "", notes]))


def whole(results: Results, markdown: bool, tables: bool = True) -> str:
    shown = results.workloads if tables and not results.quick else {}
    parts = [workload(name, outcome).render(markdown) for name, outcome in shown.items()]
    return "\n".join([heading(results, markdown), *parts, ending(results, markdown)])
