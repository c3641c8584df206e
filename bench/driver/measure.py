"""Runs one job once, in a process of its own, and reads its figures."""

import contextlib
import gzip
import math
import os
import signal
import subprocess
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .catalog import CLIENTS, WEIR
from .machine import output_of, usable_cpus
from .plan import Job

Sample = dict[str, tuple[float, str]]  # a metric's value and unit

# Every runtime runs on its defaults, whatever the caller's shell has set.
TUNING = ("WEIR_", "OMP_", "GOMP_", "KMP_", "TBB_", "RAYON_", "TOKIO_", "GOGC", "GODEBUG")
DEEP_STACK_BYTES = 256 << 20
WEIR_PATIENCE = 15  # times a peer's limit: weir's own time-out is a failure


class RunFailed(Exception):
    """The program crashed, gave a wrong result or printed nonsense."""


class RunTimedOut(Exception):
    pass


def time_limit(job: Job) -> float:
    patience = WEIR_PATIENCE if job.entry.runtime == WEIR else 1
    return job.workload.seconds * patience * max(1, job.scale)


def settings(job: Job) -> dict[str, str]:
    values = dict(job.entry.environment)
    if job.workload.kernel == "gzip":
        if job.entry.runtime == WEIR:
            values["WEIR_WORKERS"] = str(job.workers)
    elif job.size != 1:
        values["BENCH_SCALE"] = f"{job.size:g}"
    return values


def confinement(job: Job) -> list[str]:
    two = ",".join(map(str, usable_cpus()[:2]))
    return ["taskset", "-c", two] if job.workload.two_cpus else []


def command(job: Job, programs: Path) -> list[str]:
    entry = job.entry
    if job.workload.kernel == "gzip":
        arguments = ["-6", "-p", str(job.workers)] if entry.program == "pigz" else ["-6"]
    else:
        arguments = [job.workload.kernel, str(job.workers), *entry.argument.split()]
    stack = ["prlimit", f"--stack={DEEP_STACK_BYTES}:"] if entry.deep_stack else []
    connections = job.workload.connections
    clients = [str(programs / CLIENTS), str(connections)] if connections else []
    return [*confinement(job), *stack, *clients, str(programs / entry.program), *arguments]


def execute(job: Job, programs: Path, stdin: IO[bytes] | int, stdout: IO[bytes] | int) -> bytes:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith((*TUNING, "BENCH_"))}
    try:
        done = subprocess.run(
            command(job, programs),
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**inherited, **settings(job)},
            timeout=time_limit(job),
        )
    except subprocess.TimeoutExpired:
        raise RunTimedOut(f"over {time_limit(job):g} s") from None
    except OSError as error:
        raise RunFailed(f"cannot start {error.filename}: {error.strerror}") from None
    if done.returncode < 0:
        raise RunFailed(signal.strsignal(-done.returncode) or "killed")
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise RunFailed(complaint or f"exit status {done.returncode}")
    return done.stdout


def parse(output: str, wanted: tuple[str, ...]) -> Sample:
    """Each line is `METRIC VALUE UNIT`."""
    sample: Sample = {}
    for line in output.splitlines():
        try:
            metric, value, unit = line.split()
            if not 0 <= float(value) < math.inf:
                raise ValueError
        except ValueError:
            raise RunFailed(f"it printed '{line}'") from None
        sample[metric] = (float(value), unit)
    for metric in wanted:
        if metric not in sample:
            raise RunFailed(f"it printed no {metric}")
    return sample


def compress(job: Job, programs: Path) -> Sample:
    compiler = Path(output_of("gcc", "-print-prog-name=cc1")).read_bytes()
    original = (compiler * math.ceil(job.size))[: round(len(compiler) * job.size)]
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
        source.write(original)
        source.seek(0)
        start = time.perf_counter()
        execute(job, programs, source, sink)
        elapsed = time.perf_counter() - start
        sink.seek(0)
        packed = sink.read()
    try:
        if gzip.decompress(packed) != original:
            raise RunFailed("its output unpacks to something else")
    except (OSError, EOFError, zlib.error) as error:
        raise RunFailed(f"its output does not unpack: {error}") from None
    return {
        "time": (elapsed * 1e3, "ms"),
        "size": (len(packed) / 1024, "KiB"),
        "work": (len(original), "operations"),
    }


@contextlib.contextmanager
def busy_neighbour(job: Job) -> Iterator[None]:
    # It ends by itself if this process is killed.
    spin = ["sh", "-c", "while kill -0 $PPID; do :; done"]
    with subprocess.Popen([*confinement(job), *spin], stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def measure(job: Job, programs: Path) -> Sample:
    if job.workload.kernel == "gzip":
        return compress(job, programs)
    with busy_neighbour(job) if job.workload.neighbour else contextlib.nullcontext():
        output = execute(job, programs, subprocess.DEVNULL, subprocess.PIPE)
    return parse(output.decode(errors="replace"), job.workload.metrics)
