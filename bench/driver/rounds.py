"""Runs a workload's jobs in turns, so that drift in the machine's speed hits all alike."""

import time
from collections.abc import Callable, Sequence

from .catalog import WEIR, Workload
from .measure import RunFailed, RunTimedOut, Sample
from .plan import Job
from .results import FAILED, OK, TIMED_OUT, Metric, Outcome, Series

# A peer gets no more turns once its best run is this far behind, if a turn takes this long.
HOPELESS_RATIO = 3
HOPELESS_SECONDS = 0.5


def take_turn(job: Job, series: Series, measure: Callable[[Job], Sample]) -> None:
    try:
        for name, (value, unit) in measure(job).items():
            series.metrics.setdefault(name, Metric(unit, [])).samples.append(value)
    except RunTimedOut as error:
        if job.entry.runtime == WEIR:
            series.status, series.note = FAILED, str(error)
        elif series.metrics:  # one stall does not take a peer out of the contest
            series.note = f"then a run took {error}"
        else:
            series.status, series.note = TIMED_OUT, str(error)
    except RunFailed as error:
        series.status, series.note = FAILED, str(error)


def far_behind(series: Series, outcome: Outcome) -> bool:
    def behind_on(metric: str) -> bool:
        best = outcome.best_peer(metric, series.workers, series.scale)
        least = min(series.metrics[metric].samples)
        return best is not None and least > HOPELESS_RATIO * best.metrics[metric].median

    contest = series.is_peer and series.status == OK and "time" in outcome.metrics
    return contest and all(map(behind_on, outcome.metrics))


def run_rounds(
    workload: Workload,
    jobs: Sequence[Job],
    rounds: int,
    measure: Callable[[Job], Sample],
    announce: Callable[[Job, int], None],
) -> Outcome:
    turns = [(job, Series(job.entry.label, job.workers, job.scale)) for job in jobs]
    outcome = Outcome(workload.about, list(workload.metrics), [series for _, series in turns])
    for number in range(rounds):
        lengthy = []
        # Back and forth, so that no one always runs first, or after the same rival.
        for job, series in reversed(turns) if number % 2 else turns:
            announce(job, number)
            if series.note:
                continue
            start = time.monotonic()
            take_turn(job, series, measure)
            if time.monotonic() - start >= HOPELESS_SECONDS:
                lengthy.append(series)
        for series in lengthy:
            if number + 1 < rounds and not series.note and far_behind(series, outcome):
                series.note = "far behind, so not run again"
    return outcome
