"""The manual's figures."""

import shutil

from .. import pages
from ..catalog import PEERS, WORKLOADS
from ..errors import UserError
from ..plan import Choices, jobs_of
from ..programs import ROOT
from ..results import FAILED, Metric, Outcome, Results, Series
from .support import SAMPLE, Case, run_of, timed


def level_run() -> Results:
    """A whole run, in which every figure is 2."""
    results = run_of("fib")
    for workload in WORKLOADS:
        metrics = {name: Metric("ms", [1.9, 2, 2.1]) for name in (*workload.metrics, "work")}
        jobs = jobs_of(workload, Choices(WORKLOADS, PEERS, cpus=2))
        series = [Series(job.entry.label, job.workers, job.scale, metrics=metrics) for job in jobs]
        results.workloads[workload.name] = Outcome(workload.about, list(workload.metrics), series)
    return results


class Pages(Case):
    def setUp(self) -> None:
        super().setUp()
        (self.scratch / "docs").mkdir()
        for page in (pages.README, pages.BENCHMARKS):
            shutil.copy(ROOT / page, self.scratch / page)

    def written(self, results: Results) -> str:
        pages.write(results, self.scratch)
        return (self.scratch / pages.BENCHMARKS).read_text(encoding="utf-8")

    def test_each_target_stands_under_its_verdict(self) -> None:
        missed, _, met = self.written(level_run()).partition("<!--/missed-->")
        self.assertIn("| `fib:both`, 1 worker | 2.00 ms ±5% | rayon 2.00 | 1.00 | 0.67 |", missed)
        self.assertIn("| `poll`, CPU | 2.00 ms ±5% | threads 2.00 | 1.00 | 3.00 |", met)
        self.assertRegex(met, r"`mutex_alone`; `mutex_pair`;.* threads \| 1.00 to 1.00 \| 1.10 \|")

    def test_only_the_figures_change(self) -> None:
        first = self.written(level_run())
        self.assertIn("## Method", first)
        self.assertEqual(self.written(level_run()), first)

    def test_a_later_run_replaces_a_workload(self) -> None:
        again = run_of("captures", timed("weir", 2, 9), timed("tbb", 2, 3))
        text = self.written(pages.merged([level_run(), again]))
        self.assertIn("| `captures` | 9.00 ms | tbb 3.00 | 3.00 | 1.00 |", text)

    def test_no_target_is_left_out_in_silence(self) -> None:
        results = level_run()
        del results.workloads["captures"]
        self.assertIn("Not measured: `captures`.", self.written(results))
        self.assert_refused("the README needs", "pages", SAMPLE)

    def test_a_run_in_which_weir_failed_is_refused(self) -> None:
        results = level_run()
        results.workloads["captures"].series[0].status = FAILED
        self.assertRaisesRegex(UserError, "failed in captures", self.written, results)
