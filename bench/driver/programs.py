"""Builds the benchmark programs, through bench/build."""

import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .machine import usable_cpus

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-bench"
PROGRAMS = BUILD / "bin"


@dataclass
class Built:
    versions: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)  # a program, and why it did not build


def build_one(program: str, built: Built) -> None:
    log = BUILD / "logs" / f"{program}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    command = [str(ROOT / "bench/build"), program]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process, log.open("w") as out:
        assert process.stdout and process.stderr
        for line in process.stderr:
            out.write(line)
            if line.startswith(("Installing", "This needs")):
                print(line, end="", file=sys.stderr)
        version = process.stdout.read().strip()
    if process.returncode:
        built.broken[program] = f"it did not build; see {log.relative_to(ROOT)}"
    else:
        built.versions[program] = version


def build(programs: Iterable[str]) -> Built:
    wanted, built = list(dict.fromkeys(programs)), Built()
    print("Building", *wanted, file=sys.stderr)
    with ThreadPoolExecutor(len(usable_cpus())) as threads:
        list(threads.map(lambda program: build_one(program, built), wanted))
    return built
