"""Shows how far a run has got, on standard error."""

import shutil
import sys
import time

from .plan import Job


class Progress:
    """One line that is redrawn on a terminal, and elsewhere a line for each workload."""

    def __init__(self, total: int) -> None:
        self.total, self.done = total, 0
        self.start = time.monotonic()
        self.workload = ""

    def announce(self, job: Job, round_number: int) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.start), 60)
        line = f"[{100 * self.done // self.total:3}% {minutes}:{seconds:02}] {job.workload.name}"
        self.done += 1
        if sys.stderr.isatty():
            line += f", round {round_number + 1}: {job.entry.label} on {job.workers}"
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\033[K{line[:width]}", end="", file=sys.stderr, flush=True)
        elif job.workload.name != self.workload:
            print(line, file=sys.stderr)
        self.workload = job.workload.name

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)
