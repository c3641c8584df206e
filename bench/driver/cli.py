"""The command line."""

import argparse
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path

from . import measure, pages, plan, report, run
from .catalog import PEERS
from .compare import compare
from .errors import UserError
from .machine import usable_cpus
from .programs import BUILD, PROGRAMS, ROOT
from .results import load, load_timed
from .table import Table

WORKLOAD_HELP = "a name, a group or a pattern such as 'loop_*'"


def up_to(most: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {most}")
        return int(text)

    return convert


def counts(text: str) -> list[int]:
    return [up_to(4096)(word) for word in plan.words([text]) or [text]]


def factor(text: str) -> int:
    return up_to(100)(text.removesuffix("x"))


def choices_from(options: argparse.Namespace) -> plan.Choices:
    return plan.Choices(
        plan.select_workloads(options.workloads),
        plan.select_peers(options.peers),
        len(usable_cpus()),
        options.workers,
        options.runs,
        options.scale,
        options.quick,
        getattr(options, "minutes", 0),
    )


def do_run(options: argparse.Namespace) -> int:
    choices, output = choices_from(options), options.output
    if output is None:
        output = BUILD / "results" / time.strftime("%Y%m%d-%H%M%S.json")
        output.parent.mkdir(parents=True, exist_ok=True)
    results = run.run(choices, options.typed, output, options.markdown)
    return int(bool(results.failures() or (options.strict and results.missing)))


def do_build(options: argparse.Namespace) -> int:
    return int(bool(run.build(choices_from(options)).broken))


def do_list(options: argparse.Namespace) -> int:
    choices = choices_from(options)
    if options.commands:
        for job in (job for each in choices.workloads for job in plan.jobs_of(each, choices)):
            settings = [f"{name}={value}" for name, value in measure.settings(job).items()]
            command = settings + measure.command(job, PROGRAMS.relative_to(ROOT))
            print(f"{' '.join(command):72} # {job.workload.name}, {job.entry.label}")
    else:
        rows = [[each.name, each.group, each.about] for each in choices.workloads]
        print(Table("Workloads", ["name", "group", "work"], rows).render(options.markdown))
        print("Peers:", ", ".join(PEERS))
    return 0


def do_show(options: argparse.Namespace) -> int:
    results = load(options.file)
    if options.workloads:
        names = [workload.name for workload in plan.select_workloads(options.workloads)]
        results.workloads = {k: v for k, v in results.workloads.items() if k in names}
        if not results.workloads:
            raise UserError(f"{options.file} has none of those workloads")
    print(report.whole(results, options.markdown, tables=not options.targets), end="")
    return 0


def do_compare(options: argparse.Namespace) -> int:
    old, new = load_timed(options.old), load_timed(options.new)
    print(compare(old, new, options.markdown, options.with_peers), end="")
    return 0


def do_chart(options: argparse.Namespace) -> int:
    from .chart import draw  # nothing else needs matplotlib

    if options.svg.suffix.lower() != ".svg":
        raise UserError(f"the chart's name must end in .svg, and {options.svg} does not")
    chosen = plan.select_workloads(options.workloads) if options.workloads else []
    draw(load_timed(options.file), [workload.name for workload in chosen], options.svg)
    return 0


def do_pages(options: argparse.Namespace) -> int:
    from .chart import draw

    results = pages.merged([load_timed(file) for file in options.files])
    pages.write(results, ROOT)
    draw(results, [], ROOT / pages.CHART)
    return 0


def add_choices(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"{WORKLOAD_HELP}; default: all")
    add("-p", "--peers", metavar="A,B", help="only these peers, or 'none'; weir always runs")
    add("-w", "--workers", type=counts, default=[], metavar="N,M", help="default: up to the CPUs")
    add("-r", "--runs", type=up_to(1000), default=5, metavar="N", help="rounds; default: 5")
    add("--scale", type=factor, default=1, metavar="N", help="also run weir at N times the count")
    add("--quick", action="store_true", help="one small run of each, to check results only")


def add_run(parser: argparse.ArgumentParser) -> None:
    add_choices(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: in build-bench/results"
    )
    parser.add_argument(
        "--minutes",
        type=up_to(10000),
        default=0,
        metavar="N",
        help="one round of everything, then as many of the others as fit in this time",
    )
    parser.add_argument("--strict", action="store_true", help="fail if a peer is missing")


def add_list(parser: argparse.ArgumentParser) -> None:
    add_choices(parser)
    parser.add_argument("--commands", action="store_true", help="show how to run each by hand")


def add_show(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=WORKLOAD_HELP)
    parser.add_argument("--targets", action="store_true", help="only the table of targets")


def add_compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD")
    parser.add_argument("new", type=Path, metavar="NEW")
    parser.add_argument("--with-peers", action="store_true", help="the peers' rows too")


def add_chart(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("svg", type=Path, metavar="SVG")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=WORKLOAD_HELP)


def add_pages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a later one wins")


COMMANDS = {
    "run": (add_run, do_run, "build, measure, verify and save (the default)"),
    "build": (add_choices, do_build, "only build, into build-bench/bin"),
    "list": (add_list, do_list, "name the workloads and the peers"),
    "show": (add_show, do_show, "print a saved run"),
    "compare": (add_compare, do_compare, "set two saved runs side by side"),
    "chart": (add_chart, do_chart, "draw a saved run as an SVG"),
    "pages": (add_pages, do_pages, "put a whole run's figures and chart into the manual"),
}


def parser_for(name: str) -> argparse.ArgumentParser:
    add_arguments, _, summary = COMMANDS[name]
    menu = "".join(f"\n  {each:9} {text}" for each, (_, _, text) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="tools/bench" if name == "run" else f"tools/bench {name}",
        description="Measures weir beside its peers." if name == "run" else summary,
        epilog=f"commands, each with its own --help:{menu}" if name == "run" else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(parser)
    if name not in ("build", "chart", "pages"):
        parser.add_argument("--markdown", action="store_true", help="print Markdown")
    return parser


def main(arguments: list[str]) -> int:
    """Returns 1 if a program failed, and 2 for an argument or a file that cannot be used."""
    named = bool(arguments) and arguments[0] in COMMANDS
    name = arguments[0] if named else "run"
    options = parser_for(name).parse_intermixed_args(arguments[1:] if named else arguments)
    options.typed = shlex.join(["tools/bench", *arguments])
    try:
        return COMMANDS[name][1](options)
    except UserError as error:
        print(f"tools/bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("tools/bench: interrupted", file=sys.stderr)
        return 130
