"""Checks that examples/cholesky agrees with LAPACK. Its timings are not judged."""

import re

from harness import WORKER_COUNTS, ExampleTest, environment, program


class Cholesky(ExampleTest):
    def test_factor_is_lapacks_and_the_same_on_any_workers(self) -> None:
        # Even tiles, a ragged edge, more tasks than the pool's capacity, and one tile.
        for order, tile in ((256, 64), (301, 37), (150, 3), (20, 100), (1, 1)):
            differences = set()
            for workers in WORKER_COUNTS:
                command = [program(), str(order), str(tile)]
                output, _ = self.run_program(command, environment(workers))
                [difference] = re.findall(r"^largest difference: (.*)$", output, re.MULTILINE)
                self.assertLess(float(difference), 1e-11)
                differences.add(difference)
            self.assertEqual(len(differences), 1)

    def test_a_failure_midway_reaches_the_caller(self) -> None:
        for workers in WORKER_COUNTS:
            _, errors = self.run_program([program(), "300", "10", "8"], environment(workers), 1)
            self.assertIn("not positive definite, and LAPACK agrees", errors)

    def test_bad_arguments(self) -> None:
        for arguments, cause in (
            ("", "usage"),
            ("0 4", "ORDER"),
            ("99999999999 4", "ORDER"),
            ("10 x", "TILE"),
            ("10 4 nan", "DIAGONAL"),
        ):
            _, errors = self.run_program([program(), *arguments.split()], environment(2), 2)
            self.assertIn(cause, errors)
