"""What weir aims for. Each target is a ratio between figures of one run."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from .catalog import (
    BASELINES,
    CHOLESKY_TILES,
    GUARDS,
    LOOP_SIZES,
    REPLAYS,
    ROOMY_STREAM,
    SLOW_PLACES,
    SMALL_RING,
    TRAFFIC,
    WEIR,
    WORKLOADS,
)
from .results import Outcome, Results, Series, ratio

BEST = "the best peer"
ALONE = "itself on 1 worker"
TENTH = "itself at a tenth of the count"
# Noise, cache misses and a sort's logarithm, when the count grows.
GROWTH_ALLOWANCE = 1.25


@dataclass(frozen=True)
class Target:
    workload: str
    against: str | float  # a peer or a label, one of the three above, or a fixed figure
    faster: float = 0  # the other's figure must be at least this many times weir's
    within: float = 0  # or: weir's figure must be at most this many times the other's
    metric: str = "time"
    label: str = WEIR
    workers: int = 2
    without: str = ""  # a variant of the peers that does not count
    other_workload: str = ""  # where the other's figure comes from, if not from the same


@dataclass(frozen=True)
class Verdict:
    target: Target
    against: str = ""
    ours: float | None = None
    theirs: float | None = None
    unit: str = ""

    @property
    def ratio(self) -> float | None:
        if self.ours is None or self.theirs is None:
            return None
        if self.target.faster:
            return ratio(self.theirs, self.ours)
        return ratio(self.ours, self.theirs)

    @property
    def word(self) -> str:
        if self.ratio is None:
            return "not measured"
        target = self.target
        met = self.ratio >= target.faster if target.faster else self.ratio <= target.within
        return "met" if met else "MISSED"


TREES = ("uts_t1", "uts_t3", "uts_t3l")
NEAR_FIRST = (*TREES, "skynet", "matmul")
EVEN_LOOPS = (*(f"loop_{size}" for size in LOOP_SIZES[1:]), "loop_cached", "stencil", "nested")
LOOP_CALLS = (WEIR, "weir:range")
IN_CPP = ("fib.cpp", "inlined_loop", "inlined_sort")
SERVERS = ("server_inline", "server_task", "server_loop")
TREE_SPEED_UPS = {"tree_one": 1.65, "tree_both": 1.5, "tree_groups": 1.55}
TARGETS = (
    Target("fib_aligned", "serial:calls", within=1.3, workers=1, label="weir:calls"),
    Target("fib", "rayon", faster=2, workers=1),
    Target("fib", "rayon", faster=1.5, workers=1, label="weir:both"),
    Target("fib", ALONE, faster=1.9),
    Target("nqueens", "serial", faster=1.85),
    Target("nqueens", BEST, faster=1),
    Target("loop_hot", "serial", within=2),
    Target("loop_cold", BEST, within=1),
    # With its grain, Rayon runs this as a serial loop, and nothing can use half of that CPU.
    Target("loop_cold", "rayon", within=0.5, metric="cpu", without="grain"),
    Target("loop_1us", BEST, within=1.1),
    *(Target(name, BEST, within=1.05, label=label) for name in EVEN_LOOPS for label in LOOP_CALLS),
    *(Target(name, BEST, within=1.05) for name in ("transpose", "stencil_3d")),
    Target("range_8us", "spin", within=1.15),
    Target("loop_skew", "serial", faster=1.95),
    Target("loop_empty", "dotnet", faster=1),
    *(Target(name, BEST, within=1.05) for name in ("team", "barrier")),
    Target("team", WEIR, within=1.05, label="weir:exactly"),
    *(Target(f"{name}.neighbour", BEST, faster=2) for name in ("team", "barrier")),
    Target("team_crowd", "weir:no-teams", within=1.5),
    Target("submit", BEST, faster=2),
    Target("roundtrip", BEST, faster=1, workers=1),
    Target("roundtrip", BEST, faster=1),
    Target("governor", 100, within=1.2),
    Target("governor", BEST, within=0.5, metric="cpu"),
    *(Target("governor_warm", "threads", within=1.1, metric=metric) for metric in ("time", "p99")),
    Target("yield", BEST, faster=1.5),
    # A task that waits keeps its thread, so that other work cannot delay it. That has a price.
    Target("pingpong", BEST, within=1.5),
    *(Target(name, 5, within=1, metric="p99") for name in SERVERS),
    *(Target(name, "threads", faster=0.9, metric="jobs") for name in SERVERS),
    Target("server_task.5000", "go", within=1, metric="p99"),
    *(
        Target(f"{name}.5000", "threads", within=1.1, metric=metric, label="weir:default")
        for name in SERVERS
        for metric in ("p99", "jobs")
    ),
    *(Target(name, "serial", faster=speed_up) for name, speed_up in TREE_SPEED_UPS.items()),
    *(Target(name, 20, within=1, metric="threads") for name in TREE_SPEED_UPS),
    *(Target("small_group", openmp, within=1.15) for openmp in ("libgomp", "libomp")),
    *(
        Target(name, "tbb", faster=1, metric=metric)
        for name in ("flood_fill", "branch_and_bound")
        for metric in ("time", "memory")
    ),
    *(Target(f"producers_{count}", "tbb", faster=1) for count in (8, 64)),
    Target("producers_64", WEIR, within=2, other_workload="producers_1"),
    Target("sleepers", 5 * 1024, within=1, metric="footprint"),
    Target("idle", "rayon", within=1, metric="cpu"),
    Target("tick", 2, within=1.05, metric="wakeups"),
    Target("lone_request", 2, within=1.05, metric="wakeups"),
    Target("startup", "tbb", within=1),
    *(Target(f"cholesky_{tile}", BEST, faster=1) for tile in CHOLESKY_TILES),
    Target("sparse_lu", BEST, faster=1),
    *(Target(name, BEST, faster=1) for name in ("wavefront", "late_chain", "two_chains")),
    Target("metg", BEST, within=0.5),
    Target("frame", "serial", faster=1.7),
    *(Target(name, BEST, faster=1, metric="p99") for name in ("frame", "frame_paused")),
    *(Target(name, BEST, within=0.5) for name in REPLAYS),
    Target("scratch", "tbb", within=1),
    Target("sort", "tbb", faster=1.5),
    Target("sort_costly", "serial", faster=1.7),
    *(Target(f"sort_{name}", "tbb", faster=1) for name in ("few_keys", "sorted", "numbers")),
    *(Target(name, "go", within=1.05) for name in ("select", "select_ready")),
    Target("select", "threads", within=1.1, label="weir:default"),
    *(Target(name, "go", faster=1) for name in TRAFFIC),
    *(Target(name, "threads", faster=1, label="weir:default") for name in TRAFFIC),
    Target(SMALL_RING, "threads", faster=1, label="weir:outside"),
    Target(ROOMY_STREAM, WEIR, within=1.05, label="weir:default"),
    *(Target(f"mutex_{name}", "threads", within=1.1) for name in ("alone", "pair", "crowd")),
    *(Target(f"semaphore_{name}", "threads", faster=1) for name in ("pair", "crowd")),
    Target("poll", "threads", within=3, metric="cpu"),
    *(Target(f"pipeline_{name}", "tbb", within=1.05) for name in ("fine", "coarse", "loop")),
    Target("pipeline_source", "tbb", within=1.05),
    Target("pipeline_source", "tbb", within=0.6, metric="cpu"),
    *(Target(name, "serial", within=1.5) for name in ("sum_1k", "sum_10k", "scan_1k", "scan_10k")),
    *(Target(name, "serial", faster=1) for name in ("sum_30k", "scan_30k")),
    Target("histogram", "serial", faster=1),
    *(Target(name, "weir:c", within=1.05) for name in IN_CPP),
    *(Target(name, "tbb", faster=1) for name in IN_CPP),
    Target("gzip", "pigz", within=1),
    Target("gzip", "pigz", within=1.01, metric="size"),
    Target("gzip", ALONE, faster=1.8),
    *(Target(name, BEST, within=1.05) for name in NEAR_FIRST),
    *(Target(name, ALONE, faster=1.9) for name in TREES),
    *(
        Target(w.name, BEST, within=1.05, workers=max(w.fixed_workers, default=2))
        for w in WORKLOADS
        if w.group == "hard"
    ),
    *(Target(f"slow_{place}", ALONE, faster=1.7) for place in SLOW_PLACES),
    *(Target(name, ALONE, faster=1.8) for name in ("turns_slow", "turns_slow_late")),
    *(Target("guarded_loop", WEIR, within=1.2, label=f"weir:{guard}") for guard in GUARDS),
    Target("captures", "tbb", faster=1),
    Target("wait_compute", ALONE, faster=1.8),
    *(Target(w.name, TENTH, within=1.1, metric="memory") for w in WORKLOADS if w.also_tenfold),
)


def own_series(target: Target, outcome: Outcome) -> Series | None:
    return outcome.find(target.label, target.workers, 10 if target.against == TENTH else 1)


def other_series(target: Target, against: str, outcome: Outcome) -> Series | None:
    if against == ALONE:
        return outcome.find(target.label, 1)
    if against == TENTH:
        return outcome.find(target.label, target.workers)
    if against.partition(":")[0] == WEIR:
        return outcome.find(against, target.workers)
    if against.partition(":")[0] in BASELINES:
        return outcome.find(against, 1)
    runtime = "" if against == BEST else against
    return outcome.best_peer(target.metric, target.workers, runtime=runtime, without=target.without)


def judge(target: Target, ran: dict[str, Outcome]) -> Verdict:
    series = own_series(target, ran[target.workload])
    ours = series.median(target.metric) if series else None
    unit = series.metrics[target.metric].unit if series and ours is not None else ""
    if not isinstance(target.against, str):
        return Verdict(target, "a fixed figure", ours, target.against, unit)
    others = ran.get(target.other_workload or target.workload)
    other = other_series(target, target.against, others) if others else None
    name = target.other_workload or target.against
    if other is None:
        return Verdict(target, name, ours, None, unit)
    name = f"best: {other.label}" if target.against == BEST else name
    name += f" without {target.without}" if target.without else ""
    return Verdict(target, name, ours, other.median(target.metric), unit)


def total(series: Series, metric: str) -> float | None:
    """The figure for a whole run, even where the program reports one for each operation."""
    value, work = series.median(metric), series.median("work")
    if value is None or work is None:
        return None
    return value * work if "/" in series.metrics[metric].unit else value


def growth(name: str, outcome: Outcome) -> Iterator[Verdict]:
    """Time and memory must grow no faster than the work."""
    for large in outcome.series:
        base = outcome.find(large.label, large.workers)
        if large.scale <= 1 or base is None:
            continue
        more_work = ratio(large.median("work") or 0, base.median("work") or 0)
        for metric in ("time", "memory"):
            after, before = total(large, metric), total(base, metric)
            if after is not None and before is not None:
                target = Target(name, 0, 0, GROWTH_ALLOWANCE, metric, large.label, large.workers)
                yield Verdict(target, "growth of the work", ratio(after, before), more_work, "x")


def traffic_mean(judged: list[Verdict]) -> Iterator[Verdict]:
    """weir beside Go on all the traffic workloads together, if all were measured."""
    rows = [v for v in judged if v.target.workload in TRAFFIC and v.target.against == "go"]
    pairs = [(row.ours, row.theirs) for row in rows if row.ours and row.theirs]
    if len(pairs) == len(TRAFFIC):
        ours, theirs = (geometric_mean(side) for side in zip(*pairs))
        target = Target("traffic, geometric mean", "go", faster=1.5)
        yield Verdict(target, "go", ours, theirs, rows[0].unit)


def verdicts(results: Results) -> list[Verdict]:
    """The targets of the workloads that were run."""
    ran = results.workloads
    judged = [judge(target, ran) for target in TARGETS if target.workload in ran]
    judged += list(traffic_mean(judged))
    return judged + [verdict for name in ran for verdict in growth(name, ran[name])]
