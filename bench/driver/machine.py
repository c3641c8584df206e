"""Describes the machine that a run is made on."""

import contextlib
import json
import os
import platform
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path


def usable_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def output_of(*command: str) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"}).strip()


def describe() -> dict[str, str]:
    lines = (line.partition(":") for line in output_of("lscpu").splitlines())
    fields = {name.strip(): value.strip() for name, _, value in lines}
    caches = json.loads(output_of("lscpu", "--json", "--caches=NAME,ONE-SIZE") or "{}")
    return {
        "cpu": fields.get("Model name", platform.machine()),
        "caches": ", ".join(f"{c['name']} {c['one-size']}" for c in caches.get("caches", [])),
        "hypervisor": fields.get("Hypervisor vendor", "none"),
        "kernel": f"{platform.system()} {platform.release()} {platform.machine()}",
    }


def topology() -> list[dict[str, int]]:
    columns = ("cpu", "core", "socket", "node")
    lines = output_of("lscpu", "--parse=" + ",".join(columns)).splitlines()
    rows = ([int(cell or 0) for cell in line.split(",")] for line in lines if line[0] != "#")
    usable = usable_cpus()
    return [dict(zip(columns, row)) for row in rows if row[0] in usable]


def seconds_used_by_others() -> float:
    """CPU time of our CPUs that went to other processes, or that a hypervisor kept."""
    names, ticks = {f"cpu{cpu}" for cpu in usable_cpus()}, 0
    for name, *fields in map(str.split, Path("/proc/stat").read_text().splitlines()):
        if name in names:
            ticks += int(fields[3]) + int(fields[4])  # idle, and idle waiting for a disk
    idle = ticks / os.sysconf("SC_CLK_TCK")
    return time.monotonic() * len(names) - idle - sum(os.times()[:4])


class OtherLoad:
    """Measures how many CPUs something else keeps busy, over the times that are counted."""

    # The kernel's counts are too coarse to judge a shorter time by.
    LEAST_SECONDS = 1

    def __init__(self) -> None:
        self.elapsed, self.used = 0.0, 0.0

    @contextlib.contextmanager
    def counted(self) -> Iterator[None]:
        start, used = time.monotonic(), seconds_used_by_others()
        yield
        self.elapsed += time.monotonic() - start
        self.used += seconds_used_by_others() - used

    def cpus(self) -> float:
        return round(max(0, self.used) / max(self.LEAST_SECONDS, self.elapsed), 2)
