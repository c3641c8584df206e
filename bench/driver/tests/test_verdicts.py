"""What is concluded from figures: targets, growth and comparisons."""

from ..catalog import BASELINES, TRAFFIC, WORKLOADS
from ..compare import compare
from ..results import FAILED, Metric, Results, Series, save
from ..targets import ALONE, BEST, TARGETS, TENTH, verdicts
from .support import SAMPLE, Case, run_of, timed


def outcomes(results: Results) -> list[tuple[float | None, str]]:
    return [(verdict.ratio, verdict.word) for verdict in verdicts(results)]


def submitting(scale: int, nanoseconds: float, mebibytes: float) -> Series:
    metrics = {
        "time": Metric("ns/task", [nanoseconds]),
        "memory": Metric("MiB", [mebibytes]),
        "work": Metric("operations", [1e6 * scale]),
    }
    return Series("weir", 2, scale, metrics=metrics)


class Targets(Case):
    def test_each_names_things_that_run(self) -> None:
        workloads = {workload.name: workload for workload in WORKLOADS}
        for target in TARGETS:
            workload = workloads[target.workload]
            labels = [entry.label for entry in workload.entries]
            self.assertIn(target.label, labels)
            self.assertIn(target.metric, workload.metrics)
            if isinstance(target.against, str):
                self.assertIn(target.against, [*labels, BEST, ALONE, TENTH])
            if workload.fixed_workers:
                self.assertIn(target.workers, workload.fixed_workers)
            elif target.against == ALONE or (target.workers == 1 and target.against in BASELINES):
                self.assertNotEqual(workload.swept, "nobody")
            elif target.workers == 1:
                self.assertEqual(workload.swept, "everybody")

    def test_the_best_peer_is_never_serial_or_on_other_workers(self) -> None:
        others = timed("serial", 1, 1), timed("tbb", 1, 2), timed("tbb", 2, 90)
        for theirs, expected in ((15, (1.5, "met")), (14, (1.4, "MISSED"))):
            results = run_of("yield", timed("weir", 2, 10), timed("rayon", 2, theirs), *others)
            self.assertEqual(outcomes(results), [expected])

    def test_an_upper_bound(self) -> None:
        for ours, expected in ((110, (1.1, "met")), (120, (1.2, "MISSED"))):
            results = run_of("loop_1us", timed("weir", 2, ours), timed("tbb", 2, 100))
            self.assertEqual(outcomes(results), [expected])

    def test_a_variant_is_left_out_only_where_the_target_says(self) -> None:
        series = timed("weir", 2, 4), timed("rayon", 2, 8), timed("rayon:grain", 2, 2)
        for each in series:
            each.metrics["cpu"] = each.metrics["time"]
        judged = [(v.against, v.ratio) for v in verdicts(run_of("loop_cold", *series))]
        self.assertEqual(judged, [("best: rayon:grain", 2), ("rayon without grain", 0.5)])

    def test_speed_up(self) -> None:
        results = run_of("slow_end", timed("weir", 1, 500), timed("weir", 2, 400))
        self.assertEqual(outcomes(results), [(1.25, "MISSED")])

    def test_against_another_workload_only_if_that_ran(self) -> None:
        results = run_of("producers_64", timed("weir", 2, 300))
        self.assertEqual(outcomes(results)[-1], (None, "not measured"))
        results.workloads |= run_of("producers_1", timed("weir", 2, 100)).workloads
        self.assertEqual(outcomes(results)[-1], (3, "MISSED"))

    def test_nothing_is_met_without_both_figures(self) -> None:
        failed = timed("weir", 2, 1)
        failed.status = FAILED
        for series in ([timed("weir", 2, 1)], [failed, timed("tbb", 2, 100)]):
            self.assertEqual(outcomes(run_of("yield", *series)), [(None, "not measured")])

    def test_the_mean_of_the_traffic_needs_every_row(self) -> None:
        results = run_of(TRAFFIC[0], timed("weir", 2, 1), timed("go", 2, 2 ** len(TRAFFIC)))
        for name in TRAFFIC[1:]:
            self.assertTrue(all(v.target.workload in TRAFFIC for v in verdicts(results)))
            results.workloads |= run_of(name, timed("weir", 2, 5), timed("go", 2, 5)).workloads
        self.assertAlmostEqual(verdicts(results)[-1].ratio or 0, 2)

    def test_growth(self) -> None:
        results = run_of("limited", submitting(1, 100, 4), submitting(10, 200, 8))
        flat_memory, time, memory = outcomes(results)
        self.assertEqual((flat_memory, time, memory), ((2, "MISSED"), (2, "MISSED"), (0.2, "met")))


class Compare(Case):
    def test_a_change_must_stand_out_from_the_noise(self) -> None:
        old = run_of("fib", timed("weir", 2, 9, 10, 11), timed("tbb", 2, 20))
        for samples, ending in (
            ((4, 5, 6), r"0\.50 +0\.50 +0\.25 +better"),
            ((19, 20, 21), r"2\.00 +0\.50 +1\.00 +WORSE"),
            ((10, 15, 16), r"1\.50 +0\.50 +0\.75"),
            ((20,), "too few runs"),
        ):
            new = run_of("fib", timed("weir", 2, *samples), timed("tbb", 2, 20))
            self.assertRegex(compare(old, new, markdown=False), ending + "\n$")

    def test_it_notes_another_machine_and_other_workloads(self) -> None:
        old, new = run_of("fib", timed("weir", 2, 1)), run_of("fib", timed("weir", 2, 1))
        new.machine["cpu"] = "another"
        new.workloads["sort"] = new.workloads["fib"]
        text = compare(old, new, markdown=False)
        self.assertIn("The machines differ", text)
        self.assertIn("Only in the new run: sort", text)

    def test_errors(self) -> None:
        path, results = self.scratch / "run.json", run_of("sort", timed("weir", 2, 1))
        save(results, path)
        self.assert_refused("in common", "compare", SAMPLE, path)
        results.quick = True
        save(results, path)
        self.assert_refused("comes from --quick", "compare", SAMPLE, path)
