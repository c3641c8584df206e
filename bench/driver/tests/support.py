"""What the tests share."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path

from ..cli import main
from ..results import Metric, Outcome, Results, Series

SAMPLE = Path(__file__).with_name("format-1.json")


def timed(label: str, workers: int, *samples: float) -> Series:
    return Series(label, workers, metrics={"time": Metric("ms", list(samples))})


def run_of(name: str, *series: Series) -> Results:
    workloads = {name: Outcome("work", ["time"], list(series))}
    cpus = [{"cpu": 0, "core": 0, "socket": 0, "node": 0}]
    return Results("2026-01-01", "tools/bench", False, {"cpu": "a CPU"}, cpus, {}, {}, workloads)


def invoke(*arguments: str | Path) -> tuple[int, str, str]:
    """Returns the exit status, the output and the errors."""
    output, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = int(stop.code or 0)
    return status, output.getvalue(), errors.getvalue()


class Case(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.scratch = Path(directory.name)

    def assert_refused(self, message: str, *arguments: str | Path) -> None:
        status, output, errors = invoke(*arguments)
        self.assertEqual((status, output), (2, ""))
        self.assertIn(message, errors)
