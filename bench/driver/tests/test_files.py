"""Saved runs: writing, reading, showing and drawing them."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from ..chart import panel
from ..results import load, save
from .support import SAMPLE, Case, invoke, run_of, timed


def slots(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every container and key in a JSON value."""
    if isinstance(value, (dict, list)):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


class Files(Case):
    def test_a_run_comes_back_as_it_was_saved(self) -> None:
        results = run_of("fib", timed("weir", 2, 1.5, 2.5), timed("tbb:group", 2, 9))
        save(results, self.scratch / "run.json")
        self.assertEqual(load(self.scratch / "run.json"), results)
        self.assertEqual([path.name for path in self.scratch.iterdir()], ["run.json"])

    def test_format_1_opens(self) -> None:
        """Never change the sample: it stands for the files that people have kept."""
        results = load(SAMPLE)
        series = results.workloads["fib"].find("weir", 2)
        self.assertEqual(series and series.median("time"), 2.0)
        self.assertEqual(results.topology[1]["core"], 1)
        status, output, _ = invoke("show", SAMPLE)
        self.assertEqual(status, 0)
        self.assertRegex(output, r"weir +2 +2\.00 +±5% +0\.40 +3\n")
        self.assertIn("timed out: over 4 s", output)
        self.assertIn("Skipped taskflow", output)
        self.assertIn("Do not trust fib: other work used up to 0.9 CPUs", output)

    def test_format_1_loses_nothing(self) -> None:
        save(load(SAMPLE), self.scratch / "run.json")
        saved = (self.scratch / "run.json").read_bytes()
        self.assertEqual(json.loads(saved), json.loads(SAMPLE.read_bytes()))

    def test_rows_that_the_catalog_no_longer_has_are_still_shown(self) -> None:
        results = run_of("fib", timed("weir", 1, 3), timed("serial:calls", 1, 2.89))
        results.workloads["retired"] = run_of("x", timed("weir:old", 2, 7)).workloads["x"]
        save(results, self.scratch / "run.json")
        output = invoke("show", self.scratch / "run.json")[1]
        self.assertRegex(output, r"serial:calls +1 +2\.89")
        self.assertRegex(output, r"(?s)retired: work.*weir:old +2 +7\.00")

    def test_an_ascii_locale(self) -> None:
        locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        command = [sys.executable, "-B", "-m", "driver", "show", str(SAMPLE)]
        output = subprocess.check_output(command, env=os.environ | locale, cwd=SAMPLE.parents[2])
        self.assertRegex(output.decode("ascii"), r"weir +2 +2\.00 +\?5%")

    def test_markdown(self) -> None:
        output = invoke("show", SAMPLE, "--markdown", "fib")[1]
        self.assertIn("| weir | 2 | 2.00 | ±5% | 0.40 | 3 |", output)

    def test_broken_files_are_named_with_the_cause(self) -> None:
        path, good = self.scratch / "run.json", SAMPLE.read_bytes()
        self.assert_refused("run.json: No such file", "show", path)
        for content, message in (
            (b"", "not valid JSON"),
            (good[:200], "not valid JSON"),
            (b"\x80\x81\x82\x83", "not valid JSON"),
            (b"[" * 100_000, "not valid JSON"),
            (b"[]", "the top level should be an object"),
            (b"{}", "format is missing"),
            (b'{"format": 2}', "it has format 2, and this release reads format 1"),
            (good.replace(b"1.9,", b"NaN,"), "fib.series[1].metrics.time.samples[0] should be"),
            (good.replace(b"[1.9, 2.0, 2.1]", b"[]"), "should be a list that is not empty"),
        ):
            with self.subTest(message):
                path.write_bytes(content)
                self.assert_refused(message, "show", path)

    def test_a_null_anywhere_is_refused(self) -> None:
        document, path = json.loads(SAMPLE.read_bytes()), self.scratch / "run.json"
        for container, key in slots(document):
            kept, container[key] = container[key], None
            path.write_text(json.dumps(document))
            self.assert_refused("should be", "show", path)
            container[key] = kept


class Chart(Case):
    def test_it_is_an_svg(self) -> None:
        path = self.scratch / "chart.svg"
        self.assertEqual(invoke("chart", SAMPLE, path)[0], 0)
        self.assertTrue(ElementTree.parse(path).getroot().tag.endswith("svg"))
        self.assertIn("fib (ns/fork, 2 workers)", path.read_text())

    def test_peers_show_their_best_and_weir_its_default(self) -> None:
        results = run_of(
            "fib",
            *(timed("weir", 1, 8), timed("weir", 2, 4), timed("weir:both", 2, 1)),
            *(timed("tbb", 2, 5), timed("tbb:group", 2, 3), timed("serial", 1, 7)),
        )
        content = panel("fib", results.workloads["fib"])
        assert content
        medians = [(name, metric.median) for name, metric in content.bars.items()]
        self.assertEqual(medians, [("tbb", 3), ("weir", 4), ("serial", 7)])

    def test_errors(self) -> None:
        self.assert_refused("must end in .svg", "chart", SAMPLE, self.scratch / "other.json")
        self.assert_refused("cannot write", "chart", SAMPLE, self.scratch / "no" / "chart.svg")
        self.assert_refused("no figure", "chart", SAMPLE, self.scratch / "chart.svg", "sort")
