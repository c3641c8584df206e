"""Runs a workload's jobs in turns, so that drift in the machine's speed hits all alike."""

import time
from collections.abc import Callable, Iterator, Sequence

from .catalog import WEIR, Workload
from .machine import OtherLoad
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


class Contest:
    """One workload's rounds, which are run one at a time."""

    def __init__(self, workload: Workload, jobs: Sequence[Job], rounds: int) -> None:
        self.workload, self.rounds, self.done = workload, rounds, 0
        self.turns = [(job, Series(job.entry.label, job.workers, job.scale)) for job in jobs]
        self.outcome = Outcome(workload.about, list(workload.metrics), [s for _, s in self.turns])
        self.next_seconds = 0.0  # how long the next round is likely to take
        self.other_load = OtherLoad()

    def run_round(
        self, measure: Callable[[Job], Sample], announce: Callable[[Job, int], None]
    ) -> None:
        timings = []
        with self.other_load.counted():
            # Back and forth, so that no one always runs first, or after the same rival.
            for job, series in reversed(self.turns) if self.done % 2 else self.turns:
                announce(job, self.done)
                if not series.note:
                    start = time.monotonic()
                    take_turn(job, series, measure)
                    timings.append((series, time.monotonic() - start))
        self.done += 1
        for series, seconds in timings:
            lengthy = seconds >= HOPELESS_SECONDS and self.done < self.rounds
            if lengthy and not series.note and far_behind(series, self.outcome):
                series.note = "far behind, so not run again"
        self.next_seconds = sum(seconds for series, seconds in timings if not series.note)
        self.outcome.other_load = self.other_load.cpus()


def in_order(contests: Sequence[Contest]) -> Iterator[Contest]:
    """Yields each workload once for each of its rounds."""
    return (contest for contest in contests for _ in range(contest.rounds))


def in_time(contests: Sequence[Contest], seconds_left: Callable[[], float]) -> Iterator[Contest]:
    """Every workload gets one round, however late. Then the one that has had the least share of
    its rounds goes next, while any round fits. No figure has a say in the choice."""
    yield from contests
    while fitting := [c for c in contests if c.done < c.rounds and c.next_seconds < seconds_left()]:
        yield min(fitting, key=lambda contest: contest.done / contest.rounds)
