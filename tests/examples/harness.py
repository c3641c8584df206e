"""What the examples' tests share: the program under test, and how to run it."""

import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterator, Sequence
from pathlib import Path

TIMEOUT = 60


def program(name: str = "EXAMPLE") -> str:
    """The path that Meson gave in the named variable."""
    return os.path.abspath(os.environ[name])


def environment(workers: int | None, **extra: str) -> dict[str, str]:
    """Ours without any proxy or weir setting, and with the worker count."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and not name.startswith("WEIR_")
    }
    if workers is not None:
        kept["WEIR_WORKERS"] = str(workers)
    return kept | {"LC_ALL": "C.UTF-8"} | extra


def without_leak_check(env: dict[str, str]) -> dict[str, str]:
    return env | {"ASAN_OPTIONS": env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}


class ExampleTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_exit(self, status: int, expected: int, errors: str) -> None:
        # A sanitizer's exit status may be the one that a test expects for another reason.
        report = re.search(r"Sanitizer|runtime error|cannot be preloaded", errors)
        if report:
            self.fail(errors[max(report.start() - 200, 0) :][:4000])
        self.assertEqual(status, expected, errors[-2000:])

    def run_program(
        self, command: Sequence[str | Path], env: dict[str, str], status: int = 0, feed: bytes = b""
    ) -> tuple[str, str]:
        """Returns standard output and standard error, byte for byte."""
        done = subprocess.run(command, env=env, input=feed, capture_output=True, timeout=TIMEOUT)
        self.check_exit(done.returncode, status, os.fsdecode(done.stderr))
        return os.fsdecode(done.stdout), os.fsdecode(done.stderr)

    def run_traced(
        self, calls: str, command: Sequence[str | Path], env: dict[str, str], status: int = 0
    ) -> tuple[str, str]:
        """Returns standard output, and strace's record of those system calls."""
        trace = self.scratch / "trace"
        strace = ["strace", "--seccomp-bpf", "-fy", "-o", str(trace), "-e", f"trace={calls}"]
        # LeakSanitizer cannot run in a process that is being traced.
        output, _ = self.run_program([*strace, *command], without_leak_check(env), status)
        return output, trace.read_text()


WORKER_COUNTS = (1, 2, 8)


def numbers(pattern: str, text: str) -> list[int]:
    """The number that the pattern captures on each line that it matches."""
    return [int(found) for found in re.findall(pattern, text, re.MULTILINE)]


def running_totals(text: str, rise: str, fall: str) -> Iterator[int]:
    """After each line, how many lines have matched `rise`, less those that matched `fall`."""
    total = 0
    for line in text.splitlines():
        total += bool(re.search(rise, line)) - bool(re.search(fall, line))
        yield total
