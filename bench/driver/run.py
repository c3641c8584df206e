"""A whole run: build, measure, print and save."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from . import machine, programs, report
from .catalog import WEIR
from .errors import UserError
from .measure import RunFailed, Sample, measure
from .plan import Choices, Job, jobs_of
from .progress import Progress
from .results import Results, save
from .rounds import Contest, in_order, in_time


def build(choices: Choices) -> programs.Built:
    jobs = (job for workload in choices.workloads for job in jobs_of(workload, choices))
    built = programs.build(program for job in jobs for program in job.programs)
    for program, reason in built.broken.items():
        print(f"No {program}: {reason}", file=sys.stderr)
    return built


def begin(choices: Choices, command: str, built: programs.Built) -> Results:
    return Results(
        date=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        command=command,
        quick=choices.quick,
        machine=machine.describe(),
        topology=machine.topology(),
        versions={name.partition("-")[0]: text for name, text in sorted(built.versions.items())},
        missing={name: why for name, why in built.broken.items() if not name.startswith(WEIR)},
    )


def schedule(contests: list[Contest], minutes: int) -> Iterator[Contest]:
    end = time.monotonic() + 60 * minutes
    return in_time(contests, lambda: end - time.monotonic()) if minutes else in_order(contests)


def run(choices: Choices, command: str, output: Path, markdown: bool) -> Results:
    if output.is_dir() or not output.parent.is_dir():
        raise UserError(f"cannot write {output}: it must be a file in a directory that exists")
    built = build(choices)
    results = begin(choices, command, built)
    choices = replace(choices, peers=[p for p in choices.peers if p not in results.missing])

    def measure_built(job: Job) -> Sample:
        for program in job.programs:
            if program in built.broken:
                raise RunFailed(built.broken[program])
        return measure(job, programs.PROGRAMS)

    contests = [Contest(w, jobs_of(w, choices), choices.rounds(w)) for w in choices.workloads]
    progress = Progress(sum(len(contest.turns) * contest.rounds for contest in contests))
    print(report.heading(results, markdown), flush=True)

    def show(contest: Contest) -> None:
        progress.clear()
        if not choices.quick:
            table = report.workload(contest.workload.name, contest.outcome)
            print(table.render(markdown), flush=True)

    try:
        for contest in schedule(contests, choices.minutes):
            contest.run_round(measure_built, progress.announce)
            results.workloads[contest.workload.name] = contest.outcome
            save(results, output)
            if contest.done == contest.rounds and not choices.minutes:
                show(contest)
        for contest in contests if choices.minutes else ():
            show(contest)
    finally:
        progress.clear()
        if results.workloads:
            print(f"Saved in {output}", file=sys.stderr)
    print(report.ending(results, markdown), end="")
    return results
