"""Checks what the four short examples print, at 1, 2 and 8 workers."""

import errno
import os
import re
from concurrent.futures import ThreadPoolExecutor

from harness import WORKER_COUNTS, ExampleTest, environment, numbers, program, running_totals


def peak(text: str) -> int:
    return max(running_totals(text, "^start ", "^end "))


class Governing(ExampleTest):
    def outputs(self, name: str) -> list[str]:
        """The example's output at each worker count. The runs mostly sleep, so they overlap."""

        def output(workers: int) -> str:
            return self.run_program([program(name)], environment(workers))[0]

        with ThreadPoolExecutor() as runs:
            return list(runs.map(output, WORKER_COUNTS))

    def test_governor(self) -> None:
        for output in self.outputs("GOVERNOR"):
            *ways, rest = output.split("All done\n")
            self.assertEqual((len(ways), rest), (3, ""), output)
            for way in ways:
                self.assertCountEqual(numbers(r"^start (\d+)$", way), range(10), way)
                self.assertCountEqual(numbers(r"^end (\d+)$", way), range(10), way)
                self.assertEqual(peak(way), 2, way)
            ended = numbers(r"^end (\d+)$", ways[1])
            self.assertEqual([job for job in ended if job < 5], [0, 1, 2, 3, 4])
            self.assertEqual([job for job in ended if job >= 5], [5, 6, 7, 8, 9])

    def test_spawn_join(self) -> None:
        expected = "".join(f"job {job} gave {job * job}\n" for job in range(1, 11))
        expected += "left pool destroyed, total 385\nright pool destroyed, total 385\n"
        for workers, output in zip(WORKER_COUNTS, self.outputs("SPAWN_JOIN")):
            self.assertEqual(output, f"workers: {workers}\n{expected}")
        output, _ = self.run_program([program("SPAWN_JOIN")], environment(None))
        self.assertEqual(output, f"workers: 8\n{expected}")

    def test_task_pool(self) -> None:
        expected = [
            f"end {job}: {'odd' if job % 2 else 'even'} got {job * job if job % 25 else 'an error'}"
            for job in range(1, 101)
        ]
        for output in self.outputs("TASK_POOL"):
            self.assertCountEqual(re.findall("^end .*", output, re.MULTILINE), expected)
            self.assertEqual(peak(output), 10, output)
            last = output.splitlines()[-1]
            self.assertEqual(last, f"drained; first failure: {os.strerror(errno.EDOM)}")

    def check_stopped(self, text: str, second_load: str, error: int) -> None:
        *events, last = text.splitlines()
        expected = ["start 1", "start 2", "end 1: interrupted, cleaned up", second_load, "skip 3"]
        self.assertCountEqual(events, expected)
        self.assertEqual(last, f"returned {os.strerror(error)}")

    def test_bounded_all(self) -> None:
        titles = "(?:Two at a time|Unbounded|One fails|The parent is cancelled)\n"
        for output in self.outputs("BOUNDED_ALL"):
            _, bounded, unbounded, failed, cancelled = re.split(titles, output)
            for text, most in ((bounded, 2), (unbounded, 3)):
                self.assertEqual(peak(text), most, text)
                self.assertEqual(text.splitlines()[-1], "returned 100 200 300")
            self.check_stopped(failed, "end 2: failed", errno.EIO)
            self.check_stopped(cancelled, "end 2: interrupted, cleaned up", errno.ECANCELED)
