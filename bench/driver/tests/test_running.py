"""Choosing and running jobs, with shell scripts in place of the programs."""

from dataclasses import replace
from pathlib import Path
from unittest import mock

from .. import programs, rounds
from ..catalog import FIB, Entry
from ..measure import RunFailed, RunTimedOut, Sample, measure
from ..plan import Choices, Job, jobs_of, select_peers, select_workloads, sweep
from ..results import load
from .support import Case, invoke


class Choosing(Case):
    def test_names_groups_and_patterns(self) -> None:
        names = [w.name for w in select_workloads(["joins", "uts_t3*,FIB", "tree_one"])]
        trees = ["tree_one", "tree_both", "tree_groups"]
        self.assertEqual(names, ["fib", "uts_t3", "uts_t3l", *trees, "small_group"])
        self.assertEqual(select_peers("TBB, rayon"), ["tbb", "rayon"])
        self.assertEqual(select_peers("none"), [])

    def test_the_sweep(self) -> None:
        self.assertEqual([sweep(cpus) for cpus in (1, 2, 6)], [[1], [1, 2], [1, 2, 4, 6]])

    def test_workers_and_scale(self) -> None:
        jobs = jobs_of(FIB, Choices([FIB], ["rayon"], cpus=2, workers=[3], scale=10))
        self.assertEqual(
            [(job.entry.label, job.workers, job.scale) for job in jobs],
            [("weir", 3, 1), ("weir", 3, 10), ("weir:both", 3, 1), ("rayon", 3, 1)],
        )

    def test_bad_arguments(self) -> None:
        self.assert_refused("no workload 'nqeens'. Did you mean 'nqueens'?", "nqeens")
        self.assert_refused("no peer 'cilk'", "--peers", "cilk")
        self.assert_refused("'0' is not a whole number from 1", "--workers", "1,0")
        self.assert_refused("'many' is not a whole number", "--runs", "many")
        self.assert_refused("cannot write", "--output", self.scratch / "no" / "run.json")


class Running(Case):
    def program(self, name: str, script: str) -> Path:
        (self.scratch / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.scratch / name).chmod(0o755)
        return self.scratch

    def test_arguments_and_a_clean_environment(self) -> None:
        directory = self.program("peer", 'echo "time $2 $1-$3-$BENCH_SCALE-${WEIR_PIN-unset}"')
        job = Job(FIB, Entry("peer:odd", "peer", "odd", shrink=0.5), 7, 10)
        with mock.patch.dict("os.environ", WEIR_PIN="off"):
            self.assertEqual(measure(job, directory), {"time": (7, "fib-odd-5-unset")})

    def test_failures(self) -> None:
        for script, message in (
            ("echo time 1 ms; echo wrong sum >&2; exit 1", "wrong sum"),
            ("kill -TERM $$", "Terminated"),
            ("echo time nan ms", "it printed 'time nan ms'"),
            ("echo work 1 operations", "it printed no time"),
        ):
            with self.assertRaisesRegex(RunFailed, message):
                measure(Job(FIB, Entry("peer", "peer"), 2, 1), self.program("peer", script))

    def test_the_time_limit(self) -> None:
        job = Job(replace(FIB, seconds=0.05), Entry("peer", "peer"), 2, 1)
        with self.assertRaises(RunTimedOut):
            measure(job, self.program("peer", "exec sleep 60"))

    def test_compressed_output_is_verified(self) -> None:
        job = Job(select_workloads(["gzip"])[0], Entry("peer", "peer"), 2, 0.001)
        self.assertIn("size", measure(job, self.program("peer", "gzip")))
        for script in ("head -c 100 | gzip", "gzip | head -c 100"):
            with self.assertRaisesRegex(RunFailed, "its output"):
                measure(job, self.program("peer", script))

    def test_turns_alternate_and_hopeless_peers_drop_out(self) -> None:
        times, order = {"weir": 100.0, "near": 2, "best": 1, "far": 4}, []

        def pretend(job: Job) -> Sample:
            order.append(job.entry.label)
            if job.entry.label not in times:
                raise RunTimedOut("over 4 s")
            return {"time": (times[job.entry.label], "ms")}

        jobs = [Job(FIB, Entry(label, label), 2, 1) for label in (*times, "stuck")]
        contest = rounds.Contest(FIB, jobs, 2)
        with mock.patch.object(rounds, "HOPELESS_SECONDS", 0):
            for each in rounds.in_order([contest]):
                each.run_round(pretend, lambda job, number: None)
        outcome = contest.outcome
        self.assertEqual(order, "weir near best far stuck best near weir".split())
        self.assertEqual([series.status for series in outcome.series], 4 * ["ok"] + ["timed out"])

    def test_a_time_limit_leaves_out_whole_rounds_but_never_the_first(self) -> None:
        def order_within(seconds: float) -> str:
            costs = {rounds.Contest(FIB, [], count): cost for count, cost in ((4, 1), (2, 10))}
            spent: list[int] = []
            for contest in rounds.in_time(list(costs), lambda: seconds - sum(spent)):
                contest.done += 1
                contest.next_seconds = costs[contest]
                spent.append(costs[contest])
            return " ".join(map(str, spent))

        self.assertEqual(order_within(100), "1 10 1 1 10 1")
        self.assertEqual(order_within(20), "1 10 1 1 1")
        self.assertEqual(order_within(5), "1 10")

    def test_a_server_is_started_by_its_clients(self) -> None:
        self.program("weir-clients", 'echo "p99 $1 ${2##*/}-$3"; echo jobs 1 ms/job')
        job = Job(select_workloads(["server_task.5000"])[0], Entry("go", "go"), 2, 1)
        self.assertEqual(measure(job, self.scratch)["p99"], (5000, "go-server_task"))

    def whole_run(self, broken: str, *options: str) -> tuple[int, str, str]:
        for name in ("weir-task", "tokio", "go"):
            self.program(name, "echo time 5 ns/task")
        built = programs.Built(broken={broken: "it did not build"})
        with mock.patch.multiple(programs, PROGRAMS=self.scratch, build=lambda _: built):
            return invoke("yield", "-w2", "--output", self.scratch / "run.json", *options)

    def test_a_missing_peer_is_named_and_skipped(self) -> None:
        status, output, _ = self.whole_run("go")
        self.assertEqual(status, 0)
        self.assertIn("Skipped go: it did not build", output)
        series = load(self.scratch / "run.json").workloads["yield"].series
        self.assertEqual([each.label for each in series], ["weir", "tokio"])
        self.assertEqual(self.whole_run("go", "--strict")[0], 1)

    def test_a_run_with_time_to_spare_has_all_its_rounds(self) -> None:
        status, output, _ = self.whole_run("go", "--minutes", "1", "--runs", "3")
        self.assertEqual(status, 0)
        self.assertRegex(output, r"tokio +2 +5\.00 +±0% +1\.00 +3\n")

    def test_a_missing_weir_is_a_failure(self) -> None:
        status, output, _ = self.whole_run("weir-task")
        self.assertEqual(status, 1)
        self.assertIn("FAILED yield, weir on 2: it did not build", output)
