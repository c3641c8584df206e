"""Checks examples/hash_tree against sha256sum."""

import os
import random
import re

from harness import WORKER_COUNTS, ExampleTest, environment, program, running_totals

ODD_NAMES = ["a space", "new\nline", "return\r", "back\\slash", "-dash", ".hidden", "é€", "\udcff"]
BLOCK = 128 * 1024


class HashTree(ExampleTest):
    def setUp(self) -> None:
        super().setUp()
        self.tree = self.scratch / "tree"
        source = random.Random(7)
        for name in [*ODD_NAMES, "deep/" * 40]:
            directory = self.tree / name
            directory.mkdir(parents=True)
            for file in [*ODD_NAMES, "%s%n", "x" * 255]:
                (directory / file).write_bytes(source.randbytes(source.randrange(2000)))
        for size in (0, BLOCK - 1, BLOCK, BLOCK + 1, 10 * BLOCK):
            (self.tree / str(size)).write_bytes(source.randbytes(size))
        (self.tree / "empty").mkdir()
        os.mkfifo(self.tree / "fifo")
        for link, target in {"to file": "0", "loop": ".", "dangling": "absent"}.items():
            (self.tree / link).symlink_to(target)

    def expected(self, *paths: str) -> list[str]:
        command = ["find", "-H", *paths, "-type", "f", "-exec", "sha256sum", "{}", "+"]
        return self.run_program(command, environment(None))[0].split("\n")

    def test_agrees_with_sha256sum(self) -> None:
        paths = [f"{self.tree}/", f"{self.tree}/to file"]
        expected = self.expected(*paths)
        self.assertEqual(len(expected), 97)
        for workers in WORKER_COUNTS:
            for cap in ("1", "16"):
                output, _ = self.run_program([program(), "-n", cap, *paths], environment(workers))
                self.assertCountEqual(output.split("\n"), expected)

    def test_cap_on_open_files(self) -> None:
        inside = re.escape(f"<{self.tree.resolve()}")
        for workers in WORKER_COUNTS:
            command = [program(), "-n", "3", str(self.tree)]
            _, trace = self.run_traced("openat,close", command, environment(workers))
            counts = list(running_totals(trace, rf"= \d+{inside}", rf"close\(\d+{inside}"))
            self.assertIn(max(counts), (1, 2, 3))
            self.assertEqual(counts[-1], 0)

    def test_unreadable_paths_are_reported_and_the_rest_hashed(self) -> None:
        expected = self.expected(str(self.tree))
        file, directory, absent = (self.tree / name for name in ("locked", "shut", "absent"))
        file.touch(0)
        directory.mkdir(0)
        # Root reads anything, unless it gives up the two capabilities that let it.
        powers = "-dac_override,-dac_read_search"
        as_user = ["setpriv", f"--bounding-set={powers}", f"--inh-caps={powers}"]
        command = [*(as_user if os.geteuid() == 0 else []), program(), str(self.tree), str(absent)]
        for workers in WORKER_COUNTS:
            output, errors = self.run_program(command, environment(workers), 1)
            self.assertCountEqual(output.split("\n"), expected)
            self.assertCountEqual(
                errors.splitlines(),
                [
                    f"hash_tree: {file}: Permission denied",
                    f"hash_tree: {directory}: Permission denied",
                    f"hash_tree: {absent}: No such file or directory",
                ],
            )

    def test_usage(self) -> None:
        mistakes: list[list[str]] = [[], ["-n", "0", "."], ["-n", "many", "."]]
        for arguments in mistakes:
            _, errors = self.run_program([program(), *arguments], environment(2), 2)
            self.assertRegex(errors, "usage|-n needs")
