"""The results of a run, and the JSON file that holds them.

Every later release must open a file of any earlier format: tests/format-1.json checks that.
"""

import json
import math
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from .catalog import BASELINES, WEIR
from .errors import UserError

FORMAT = 1
OK, TIMED_OUT, FAILED = "ok", "timed out", "failed"
T = TypeVar("T")


@dataclass
class Metric:
    """Less is better, for every metric."""

    unit: str
    samples: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


@dataclass
class Series:
    """All the runs of one runtime's variant, on one worker count, at one size."""

    label: str
    workers: int
    scale: float = 1
    status: str = OK
    note: str = ""
    metrics: dict[str, Metric] = field(default_factory=dict)

    @property
    def runtime(self) -> str:
        return self.label.partition(":")[0]

    @property
    def is_peer(self) -> bool:
        return self.runtime not in (WEIR, *BASELINES)

    def median(self, metric: str) -> float | None:
        found = self.metrics.get(metric)
        return found.median if found and self.status == OK else None


@dataclass
class Outcome:
    """The results of one workload."""

    about: str
    metrics: list[str]
    series: list[Series]
    other_load: float = 0  # CPUs that something else kept busy meanwhile

    def find(self, label: str, workers: int, scale: float = 1) -> Series | None:
        wanted = (label, workers, scale)
        return next((s for s in self.series if (s.label, s.workers, s.scale) == wanted), None)

    def best_peer(
        self, metric: str, workers: int, scale: float = 1, runtime: str = "", without: str = ""
    ) -> Series | None:
        """The best of all peers, or the best variant of one."""
        rivals = [
            (median, series)
            for series in self.series
            if series.is_peer and runtime in ("", series.runtime)
            if not series.label.endswith(f":{without}")
            if (series.workers, series.scale) == (workers, scale)
            if (median := series.median(metric)) is not None
        ]
        return min(rivals, key=lambda rival: rival[0])[1] if rivals else None


@dataclass
class Results:
    date: str
    command: str
    quick: bool
    machine: dict[str, str]
    topology: list[dict[str, int]]  # each usable CPU, with its core, socket and memory node
    versions: dict[str, str] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # a peer, and why it was skipped
    workloads: dict[str, Outcome] = field(default_factory=dict)

    def failures(self) -> list[tuple[str, Series]]:
        return [
            (name, series)
            for name, outcome in self.workloads.items()
            for series in outcome.series
            if series.status == FAILED
        ]


def ratio(top: float, bottom: float) -> float:
    if bottom == 0:
        return math.inf if top else 1
    return top / bottom


def save(results: Results, path: Path) -> None:
    """Replaces the file in one step, so that it is never half written."""
    draft = path.with_name(path.name + ".part")
    try:
        draft.write_text(json.dumps({"format": FORMAT, **asdict(results)}, indent=1) + "\n")
        draft.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


class Node:
    """A value in a JSON file, which knows where it is and so can say what is wrong."""

    def __init__(self, value: Any, place: str = "") -> None:
        self.value, self.place = value, place

    def wrong(self, wanted: str) -> ValueError:
        return ValueError(f"{self.place or 'the top level'} should be {wanted}")

    def of(self, kind: type[T], name: str) -> T:
        if isinstance(self.value, kind) and isinstance(self.value, bool) == (kind is bool):
            return self.value
        raise self.wrong(name)

    def text(self) -> str:
        return self.of(str, "text")

    def whole(self) -> int:
        return self.of(int, "a whole number")

    def number(self) -> float:
        if type(self.value) not in (int, float) or not 0 <= self.value < 1e100:
            raise self.wrong("a number from 0 up")
        return float(self.value)

    def items(self) -> list["Node"]:
        values = self.of(list, "a list")
        return [Node(value, f"{self.place}[{index}]") for index, value in enumerate(values)]

    def fields(self) -> dict[str, "Node"]:
        return {key: self[key] for key in self.of(dict, "an object")}

    def texts(self) -> dict[str, str]:
        return {key: node.text() for key, node in self.fields().items()}

    def __getitem__(self, key: str) -> "Node":
        place = f"{self.place}.{key}".lstrip(".")
        if key not in self.of(dict, "an object"):
            raise ValueError(f"{place} is missing")
        return Node(self.value[key], place)


def read_metric(node: Node) -> Metric:
    samples = [sample.number() for sample in node["samples"].items()]
    if not samples:
        raise node["samples"].wrong("a list that is not empty")
    return Metric(node["unit"].text(), samples)


def read_series(node: Node) -> Series:
    if node["status"].text() not in (OK, TIMED_OUT, FAILED):
        raise node["status"].wrong(f"'{OK}', '{TIMED_OUT}' or '{FAILED}'")
    return Series(
        node["label"].text(),
        node["workers"].whole(),
        node["scale"].number(),
        node["status"].text(),
        node["note"].text(),
        {name: read_metric(metric) for name, metric in node["metrics"].fields().items()},
    )


def read_outcome(node: Node) -> Outcome:
    metrics = [name.text() for name in node["metrics"].items()]
    if not metrics:
        raise node["metrics"].wrong("a list that is not empty")
    series = [read_series(each) for each in node["series"].items()]
    return Outcome(node["about"].text(), metrics, series, node["other_load"].number())


def read_results(node: Node) -> Results:
    if (found := node["format"].whole()) != FORMAT:
        raise ValueError(f"it has format {found}, and this release reads format {FORMAT}")
    return Results(
        node["date"].text(),
        node["command"].text(),
        node["quick"].of(bool, "true or false"),
        node["machine"].texts(),
        [{k: v.whole() for k, v in cpu.fields().items()} for cpu in node["topology"].items()],
        node["versions"].texts(),
        node["missing"].texts(),
        {name: read_outcome(outcome) for name, outcome in node["workloads"].fields().items()},
    )


def load(path: Path) -> Results:
    try:
        return read_results(Node(json.loads(path.read_bytes())))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}") from None
    except ValueError as error:
        raise UserError(f"{path} is not a saved run: {error}") from None


def load_timed(path: Path) -> Results:
    results = load(path)
    if results.quick:
        raise UserError(f"{path} comes from --quick, whose figures mean nothing")
    return results
