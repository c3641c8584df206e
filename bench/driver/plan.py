"""Turns the command line's choices into the list of things to run."""

import difflib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .catalog import BASELINES, CLIENTS, PEERS, WEIR, WORKLOADS, Entry, Workload
from .errors import UserError

QUICK_SCALE = 0.02


@dataclass(frozen=True)
class Choices:
    workloads: Sequence[Workload]
    peers: Sequence[str]
    cpus: int
    workers: Sequence[int] = ()
    runs: int = 5
    scale: float = 1
    quick: bool = False
    minutes: int = 0  # if set, rounds that would end later are left out

    def rounds(self, workload: Workload) -> int:
        return 1 if self.quick else math.ceil(round(self.runs * workload.rounds, 6))


@dataclass(frozen=True)
class Job:
    """One entry of a workload, on one worker count, at one size."""

    workload: Workload
    entry: Entry
    workers: int
    scale: float

    @property
    def size(self) -> float:
        return self.scale * self.entry.shrink

    @property
    def programs(self) -> list[str]:
        return [self.entry.program, *([CLIENTS] if self.workload.connections else [])]


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    close = difflib.get_close_matches(name.lower(), list(known), n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return UserError(f"there is no {kind} '{name}'.{hint} 'tools/bench list' shows them all.")


def words(texts: Iterable[str]) -> list[str]:
    return [word for text in texts for word in text.replace(",", " ").split()]


def select_workloads(texts: Iterable[str]) -> list[Workload]:
    """Each word is a name, a group or a shell pattern. No word means every workload."""
    chosen: set[str] = set()
    for word in words(texts) or ["*"]:
        pattern = word.lower()
        found = {w.name for w in WORKLOADS if pattern == w.group or fnmatchcase(w.name, pattern)}
        if not found:
            raise unknown("workload", word, (n for w in WORKLOADS for n in (w.name, w.group)))
        chosen |= found
    return [workload for workload in WORKLOADS if workload.name in chosen]


def select_peers(text: str | None) -> list[str]:
    if text is None:
        return list(PEERS)
    names = words([text.lower()])
    for name in names:
        if name not in (*PEERS, WEIR, "none"):
            raise unknown("peer", name, PEERS)
    return [peer for peer in PEERS if peer in names]


def sweep(cpus: int) -> list[int]:
    """The powers of two below the CPU count, and then that count."""
    return [2**power for power in range((cpus - 1).bit_length())] + [cpus]


def worker_counts(workload: Workload, entry: Entry, choices: Choices) -> list[int]:
    if entry.runtime in BASELINES:
        return [1]
    if workload.fixed_workers:
        return list(workload.fixed_workers)
    if choices.workers:
        return sorted(set(choices.workers))
    if choices.quick:
        return [min(2, choices.cpus)]
    if workload.swept in ("everybody", entry.runtime):
        return sweep(choices.cpus)
    return sorted({min(2, choices.cpus), choices.cpus})


def scales(workload: Workload, entry: Entry, choices: Choices) -> list[float]:
    if choices.quick:
        return [QUICK_SCALE]
    if entry.label != WEIR or not workload.counted:
        return [1]
    return sorted({1, choices.scale, 10 if workload.also_tenfold else 1})


def jobs_of(workload: Workload, choices: Choices) -> list[Job]:
    return [
        Job(workload, entry, workers, scale)
        for entry in workload.entries
        if entry.runtime == WEIR or entry.runtime in choices.peers
        for workers in worker_counts(workload, entry, choices)
        for scale in scales(workload, entry, choices)
    ]
