"""Checks examples/frame, its picture and its trace. Its timings are not judged."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

from harness import WORKER_COUNTS, ExampleTest, environment, program

JOBS = {"read input", "mix sound", "present"} | {
    f"{verb} {flock}" for verb in ("steer", "move", "cull") for flock in range(3)
}


class Frame(ExampleTest):
    def draw(self, *command: str) -> list[str]:
        """Each line of text in the picture that Graphviz makes of what the program writes."""
        picture = self.scratch / "picture.dot"
        self.run_program([*command, picture], environment(2))
        drawing, warnings = self.run_program(["dot", "-Tsvg", picture], environment(None))
        self.assertEqual(warnings, "")
        return [line.text or "" for line in ElementTree.fromstring(drawing).findall(".//{*}text")]

    def test_the_outcome_is_the_same_on_any_workers(self) -> None:
        outputs = [self.run_program([program(), "100"], environment(n))[0] for n in WORKER_COUNTS]
        self.assertEqual(len({output.partition("checksum: ")[2] for output in outputs} - {""}), 1)

    def test_the_picture_has_each_job_and_its_time(self) -> None:
        lines = self.draw(program(), "5")
        self.assertLessEqual(JOBS, set(lines))
        times = [line for line in lines if re.fullmatch(r"\d+\.\d\d (us|ms|s)", line)]
        self.assertEqual(len(times), len(JOBS))

    def test_a_name_stays_text(self) -> None:
        expected = [
            'a"]; evil [label="b',
            r"\N \G \n \l C:\path" + "\\",
            "<b>&amp; &#65; {a|b}</b>",
            r"line\u000abreak \u001b[31m",
            "caf\u00e9 \ufffd\ufffd \ufffd",
            "x" * 200 + "...",
        ]
        self.assertEqual(self.draw(program("ODD_NAMES")), expected)

    def test_the_trace_has_each_job_once_a_frame(self) -> None:
        trace = self.scratch / "trace.json"
        self.run_program([program(), "7"], environment(2, WEIR_TRACE=str(trace)))
        events = json.loads(trace.read_text())["traceEvents"]
        nodes = [event for event in events if event.get("cat") == "node"]
        self.assertEqual(Counter(node["name"] for node in nodes), dict.fromkeys(JOBS, 7))
        on_main = {node["tid"] for node in nodes if node["name"] in ("read input", "present")}
        self.assertEqual(len(on_main), 1)

    def test_bad_arguments(self) -> None:
        for arguments in ("", "0", "x", "3x", "99999999999", "1 a b"):
            _, errors = self.run_program([program(), *arguments.split()], environment(2), 2)
            self.assertIn("usage", errors)
        for path, cause in ((f"{self.scratch}/a/b", "No such file"), ("/dev/full", "No space")):
            _, errors = self.run_program([program(), "1", path], environment(2), 1)
            self.assertIn(cause, errors)
