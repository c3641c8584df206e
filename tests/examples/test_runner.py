"""Checks examples/runner against GNU make, and that it ends its commands when interrupted."""

import os
import random
import signal
import subprocess
from pathlib import Path

from harness import TIMEOUT, WORKER_COUNTS, ExampleTest, environment, program, running_totals

Graph = dict[str, list[str]]


def random_graph(seed: int, size: int) -> Graph:
    dice = random.Random(seed)
    names = [f"t{number}" for number in range(size)]
    return {name: dice.sample(names[:i], min(i, dice.randrange(3))) for i, name in enumerate(names)}


def makefile(graph: Graph, failing: list[str]) -> str:
    lines = ["# A comment.", "all: " + " ".join(graph)]
    for name, needs in graph.items():
        verdict = "false" if name in failing else "true"
        lines += ["", f"{name}: {' '.join(needs)}", f"\techo start {name}; echo end {name}"]
        lines += [f"\t{verdict}", f"\techo made {name}"]
    return "\n".join(lines) + "\n"


def is_running(process_id: int) -> bool:
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Runner(ExampleTest):
    def command(self, rules: str, *options: str) -> list[str]:
        path = self.scratch / "rules"
        path.write_bytes(rules.encode())
        return [program(), "-f", str(path), *options]

    def test_runs_what_make_runs_in_a_valid_order_within_the_limit(self) -> None:
        for workers in WORKER_COUNTS:
            for failing in ("".split(), "t3 t11".split()):
                graph = random_graph(workers, 25)
                command = self.command(makefile(graph, failing), "-k", "-j", "3")
                status, env = 2 if failing else 0, environment(workers)
                output, errors = self.run_program(command, env, status)
                make = ["make", "-srC", str(self.scratch), *command[1:]]
                expected, _ = self.run_program(make, {"PATH": env["PATH"]}, status)
                lines = output.splitlines()
                self.assertEqual(sorted(lines), sorted(expected.splitlines()))
                self.assertLessEqual(max(running_totals(output, "^start", "^end")), 3)
                for name, needs in graph.items():
                    if f"start {name}" not in lines:
                        self.assertEqual(errors.count(f": {name} was skipped\n"), 1)
                        continue
                    for need in needs:
                        self.assertLess(lines.index(f"made {need}"), lines.index(f"start {name}"))

    def test_reads_what_make_reads(self) -> None:
        for rules, printed in (
            (".PHONY: all clean\nall:\n\techo built\nclean:\n\techo cleaned\n", "built\n"),
            ("all: bare\n\t@echo out=$@\n.PHONY: bare\n", "out=all\n"),
            ("all:\n\t+ x=5; echo $$x '$$@'\n", "5 $@\n"),
            ("\ufeff# A comment.\nall:\n\techo b\nall: a\na:\n\techo a\n", "a\nb\n"),
        ):
            command, env = self.command(rules), environment(2)
            make = ["make", "-srC", str(self.scratch), *command[1:]]
            self.assertEqual(self.run_program(make, {"PATH": env["PATH"]})[0], printed)
            self.assertEqual(self.run_program(command, env)[0], printed)

    def test_jobs_run_together_on_one_worker(self) -> None:
        pipe = self.scratch / "pipe"
        os.mkfifo(pipe)
        rules = f"all: reader writer\nreader:\n\tcat {pipe}\nwriter:\n\techo met > {pipe}\n"
        output, _ = self.run_program(self.command(rules, "-j2"), environment(1))
        self.assertEqual(output, "met\n")

    def test_a_failure_stops_the_rest(self) -> None:
        rules = "all: slow bad\n\techo never\nslow:\n\tsleep 600\nbad:\n\texit 7\n"
        output, errors = self.run_program(self.command(rules, "-j2"), environment(2), 2)
        self.assertEqual(output, "")
        self.assertIn("bad failed with status 7", errors)
        self.assertIn("all was skipped", errors)

    def test_goals_and_a_chain_longer_than_the_capacity(self) -> None:
        chain = "".join(f"c{i + 1}: c{i}\r\n" for i in range(20000))
        rules = f"other:\n\techo other\n{chain}c0:\n\techo bottom\n"
        output, _ = self.run_program(self.command(rules, "c20000"), environment(2))
        self.assertEqual(output, "bottom\n")

    def test_ctrl_c_ends_every_command_even_one_that_resists(self) -> None:
        rules = (
            "all: polite stubborn\n\techo never\n"
            "polite:\n\ttrap 'echo cleaned; exit' TERM; echo $$$$; while :; do sleep .05; done\n"
            "stubborn:\n\ttrap '' TERM; sleep 600 & echo $$!; wait\n"
        )
        command, pipe = self.command(rules, "-j2"), subprocess.PIPE
        with subprocess.Popen(
            command, env=environment(2), stdout=pipe, stderr=pipe, text=True
        ) as process:
            assert process.stdout
            children = [int(process.stdout.readline()) for _ in range(2)]
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=TIMEOUT)
        self.check_exit(process.returncode, 130, errors)
        self.assertEqual(output, "cleaned\n")
        for line in ("polite: stopped", "stubborn: stopped", "all was skipped"):
            self.assertIn(line, errors)
        # A process closes its end of the pipe a moment before it has gone.
        for child in children:
            while is_running(child):
                os.sched_yield()

    def test_bad_input_runs_nothing(self) -> None:
        good = "all: first rest\nfirst:\n\techo ran\n"
        for rules, options, cause in (
            (good, "", "no rule for 'rest'"),
            (good + "rest: all\n", "", "'all' needs itself, through 'rest'"),
            (good + "    echo spaces\n", "", "rules:4: expected"),
            (good + "CC := gcc\n", "", "rules:4: expected"),
            ("\techo early\n", "", "rules:1: expected"),
            (good + "rest:\n\techo $(CC)\n", "", "rules:5: the only variable"),
            (good + "rest:\n\techo $\n", "", "rules:5: the only variable"),
            (good + "rest:\n\t@-false\n", "", "rules:5: a command's failure"),
            (good + "rest:\nfirst:\n\techo new\n", "", "rules:6: this target already"),
            (good + "# rest \\\nrest:\n", "", "rules:4: a line cannot be continued"),
            (good + "rest:\n%.o: %.c\n", "", "rules:5: variables, patterns"),
            (good + "rest:\nA=b:c\n", "", "rules:5: expected"),
            (good + "rest:\n.ONESHELL:\n", "", "rules:5: no name but .PHONY"),
            (good.replace("\n", "\r"), "", "rules:1: lines must end"),
            ("\0".join(good), "", "rules:1: there is a NUL"),
            ("", "", "has no rules"),
            (good, "missing", "no rule for 'missing'"),
            (good, "-j 0", "-j needs"),
            (good, "-f /", "Is a directory"),
        ):
            command = self.command(rules, *options.split())
            output, errors = self.run_program(command, environment(2), 2)
            self.assertEqual(output, "")
            self.assertIn(cause, errors)
