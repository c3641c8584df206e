"""A whole run: build, measure, print and save."""

import sys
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
from .rounds import run_rounds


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

    plan = [(w, jobs_of(w, choices), choices.rounds(w)) for w in choices.workloads]
    progress = Progress(sum(len(jobs) * rounds for _, jobs, rounds in plan))
    print(report.heading(results, markdown), flush=True)
    try:
        for workload, jobs, rounds in plan:
            other_load = machine.OtherLoad()
            outcome = run_rounds(workload, jobs, rounds, measure_built, progress.announce)
            outcome.other_load = other_load.cpus()
            results.workloads[workload.name] = outcome
            save(results, output)
            progress.clear()
            if not choices.quick:
                print(report.workload(workload.name, outcome).render(markdown), flush=True)
    finally:
        progress.clear()
        if results.workloads:
            print(f"Saved in {output}", file=sys.stderr)
    print(report.ending(results, markdown), end="")
    return results
