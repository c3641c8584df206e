"""Writes a run's figures into the manual, each part between the comments that name it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .catalog import WEIR, WORKLOADS
from .errors import UserError
from .report import load_warning, machine_line, spread
from .results import Results, ratio
from .table import Table, figure
from .targets import BEST, TARGETS, Target, Verdict, judge, own_series, traffic_mean

README, BENCHMARKS, CHART = "README.md", "docs/benchmarks.md", "docs/benchmarks.svg"
# So many met targets that differ only in their workload share a row.
LEAST_IN_FOLD = 3
GROUPS = {workload.name: workload.group for workload in WORKLOADS}
METRIC_WORDS = {"cpu": "CPU", "jobs": "long requests", "wakeups": "wake-ups"}
COLUMNS = ["workload", WEIR, "against", ">ratio", ">goal"]

HEADLINES = {
    "fib with a fork at every call, on one worker": Target("fib", "rayon", workers=1),
    "the same, against no forks at `-O3`": Target("fib", "serial", workers=1),
    "an even loop of 100 µs": Target("loop_100us", BEST),
    "a stable sort, against an unstable one": Target("sort", "tbb"),
    "p99 on 5,000 connections, beside tasks of 50 ms": Target(
        "server_task.5000", "go", metric="p99", label="weir:default"
    ),
    "a flood fill through one group": Target("flood_fill", "tbb"),
    "brief waits, 1,000 at once": Target("governor_warm", "threads"),
    "a sleeping task, with `share_threads` and small stacks": Target(
        "sleepers", "tokio", metric="footprint"
    ),
}
WITHOUT_GOALS = (
    Target("pingpong", BEST, workers=1),
    Target("select", "go", label="weir:default"),
    Target("server_inline.5000", BEST, metric="p99"),
    Target("server_loop.5000", BEST, metric="p99"),
    Target("sleepers", "go", metric="footprint", label="weir:default-stacks"),
    Target("startup", BEST),
    Target("frame_fine", "serial"),
    Target("fib.deque", "weir:plain-deque", workers=1),
    *(Target(f"{name}.pinning", "weir:pin-off") for name in ("nqueens", "stencil", "submit")),
)


def row_name(target: Target) -> str:
    variant = target.label.removeprefix(WEIR)
    words = [f"`{target.workload}{variant}`" if target.workload in GROUPS else target.workload]
    words += [METRIC_WORDS.get(target.metric, target.metric)] if target.metric != "time" else []
    return ", ".join(words + (["1 worker"] if target.workers == 1 else []))


def quotient(verdict: Verdict) -> float:
    return ratio(verdict.ours or 0, verdict.theirs or 0)


def goal(target: Target) -> str:
    most = 1 / target.faster if target.faster else target.within
    return f"{most:.2f}" if most else ""


def rival(verdict: Verdict) -> str:
    return verdict.against.removeprefix("best: ")


def figures(verdict: Verdict, results: Results) -> list[str]:
    target = verdict.target
    outcome = results.workloads.get(target.workload)
    series = own_series(target, outcome) if outcome else None
    noise = spread(series.metrics[target.metric]) if series else ""
    ours = f"{figure(verdict.ours or 0)} {verdict.unit} {noise}".rstrip()
    return [ours, f"{rival(verdict)} {figure(verdict.theirs or 0)}", f"{quotient(verdict):.2f}"]


def row(verdict: Verdict, results: Results) -> list[str]:
    return [row_name(verdict.target), *figures(verdict, results), goal(verdict.target)]


def folded_rows(judged: list[Verdict], results: Results) -> list[list[str]]:
    folds: dict[tuple[str | None, Target], list[Verdict]] = {}
    for verdict in judged:
        key = GROUPS.get(verdict.target.workload), replace(verdict.target, workload="")
        folds.setdefault(key, []).append(verdict)
    rows = []
    for (_, target), alike in folds.items():
        if len(alike) < LEAST_IN_FOLD:
            rows += [row(verdict, results) for verdict in alike]
            continue
        names = "; ".join(row_name(verdict.target) for verdict in alike)
        span = f"{min(map(quotient, alike)):.2f} to {max(map(quotient, alike)):.2f}"
        against = target.against
        if not isinstance(against, str):
            against = f"{rival(alike[0])} {against:g} {alike[0].unit}"
        rows.append([names, "", against, span, goal(target)])
    return rows


def measured(targets: Sequence[Target], results: Results) -> list[Verdict]:
    ran = results.workloads
    judged = (judge(target, ran) for target in targets if target.workload in ran)
    return [verdict for verdict in judged if verdict.ratio is not None]


def headlines(results: Results) -> Table:
    table = Table("", ["work", *COLUMNS[1:-1]])
    for work, target in HEADLINES.items():
        if not (found := measured([target], results)):
            raise UserError(f"the README needs {target.workload} beside {target.against}")
        table.rows.append([work, *figures(found[0], results)])
    return table


def provenance(results: Results, met: int, missed: int) -> str:
    versions = "; ".join(f"{name} {text}" for name, text in results.versions.items())
    absent = [row_name(target) for target in TARGETS if not measured([target], results)]
    sentences = [
        f"From `{results.command}`, on {machine_line(results)}",
        f"Versions: {versions}",
        f"weir meets {met} of these {met + missed} targets",
        *([f"Not measured: {'; '.join(absent)}"] if absent else []),
        *load_warning(results),
    ]
    return "".join(f"{sentence}.\n" for sentence in sentences)


def counters(results: Results) -> Table:
    counts = (2, 8, 32, 256)
    table = Table("", ["workload", "count of", *(f">{count} workers" for count in counts)])
    for name, outcome in results.workloads.items():
        for metric in outcome.metrics if name.endswith(".counters") else ():
            found = [outcome.find(WEIR, count) for count in counts]
            cells = [figure(series.median(metric) or 0) if series else "" for series in found]
            table.rows.append([f"`{name}`", metric, *cells])
    return table


def parts(results: Results) -> dict[str, dict[str, str]]:
    """For each page, the text of each of its parts."""
    judged = measured(TARGETS, results)
    judged += list(traffic_mean(judged))
    met = [verdict for verdict in judged if verdict.word == "met"]
    missed = sorted((v for v in judged if v.word != "met"), key=quotient, reverse=True)
    others = [row(verdict, results) for verdict in measured(WITHOUT_GOALS, results)]
    return {
        README: {"headlines": headlines(results).render(True)},
        BENCHMARKS: {
            "run": provenance(results, len(met), len(missed)),
            "missed": Table("", COLUMNS, [row(v, results) for v in missed]).render(True),
            "met": Table("", COLUMNS, folded_rows(met, results)).render(True),
            "others": Table("", COLUMNS, others).render(True),
            "counters": counters(results).render(True),
        },
    }


def filled(page: Path, texts: dict[str, str]) -> str:
    text = page.read_text(encoding="utf-8")
    for name, part in texts.items():
        found = re.search(f"<!--{name}-->(.*)<!--/{name}-->", text, re.DOTALL)
        if not found:
            raise UserError(f"{page} has no place for '{name}'")
        text = f"{text[:found.start(1)]}\n\n{part}\n{text[found.end(1):]}"
    return text


def merged(runs: Sequence[Results]) -> Results:
    """A workload's figures are those of the last run that has it."""
    return replace(
        runs[0],
        command="; ".join(re.sub(r" (-o|--output)[ =]\S+", "", run.command) for run in runs),
        versions={name: text for run in runs for name, text in run.versions.items()},
        workloads={name: outcome for run in runs for name, outcome in run.workloads.items()},
    )


def write(results: Results, root: Path) -> None:
    if failed := [name for name, series in results.failures() if series.runtime == WEIR]:
        raise UserError(f"weir failed in {', '.join(failed)}, so run those again")
    pages = {root / page: filled(root / page, texts) for page, texts in parts(results).items()}
    for page, text in pages.items():
        page.write_text(text, encoding="utf-8")
