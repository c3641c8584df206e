"""Describes the machine that a run is made on."""

import json
import os
import platform
import subprocess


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
        "load": f"{os.getloadavg()[0]:.2f}",
    }


def topology() -> list[dict[str, int]]:
    columns = ("cpu", "core", "socket", "node")
    lines = output_of("lscpu", "--parse=" + ",".join(columns)).splitlines()
    rows = ([int(cell or 0) for cell in line.split(",")] for line in lines if line[0] != "#")
    usable = usable_cpus()
    return [dict(zip(columns, row)) for row in rows if row[0] in usable]
