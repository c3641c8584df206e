"""Checks that examples/fftw gets right results through weir. Its timings are not judged."""

from harness import WORKER_COUNTS, ExampleTest, environment, numbers, program


class Fftw(ExampleTest):
    def test_results(self) -> None:
        for workers in WORKER_COUNTS:
            for side in ("512", "405"):
                output, _ = self.run_program([program(), side, "1"], environment(workers))
                [batches] = numbers(r"^results are right and identical; weir ran (\d+)", output)
                # A plan for one thread never calls back.
                self.assertEqual(batches > 0, workers > 1, output)
