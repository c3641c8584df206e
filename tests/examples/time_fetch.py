"""Times examples/fetch beside curl --parallel, in turns, against a private nginx.

Usage: time_fetch.py FETCH_PROGRAM
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import TIMEOUT, environment
from nginx import running_nginx

REQUESTS = 10_000
ROUNDS = 5


def measure(command: list[str], line: str) -> tuple[float, float, int]:
    """Returns the client's seconds and CPU seconds, and its connections. `line` formats a URL."""
    with tempfile.TemporaryDirectory() as scratch, running_nginx(Path(scratch, "nginx")) as server:
        urls = Path(scratch, "urls")
        urls.write_text("".join(line.format(url) + "\n" for url in server.urls(REQUESTS)))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.monotonic()
        subprocess.run(
            [*command, urls], env=environment(2), capture_output=True, check=True, timeout=TIMEOUT
        )
        seconds = time.monotonic() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        paths, connections = server.stop_and_read_log()
    if sorted(paths) != sorted(f"/{number}" for number in range(1, REQUESTS + 1)):
        sys.exit(f"{command[0]} did not get each URL once")
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, connections


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    curl = ["curl", "--disable", "--no-progress-meter", "--parallel", "--parallel-max", "100"]
    clients = {
        "fetch": ([sys.argv[1], "--limit", "100"], "{}"),
        "curl --parallel": ([*curl, "--config"], "url = {}"),
        "curl --parallel-immediate": ([*curl, "--parallel-immediate", "--config"], "url = {}"),
    }
    rounds = [[measure(*client) for client in clients.values()] for _ in range(ROUNDS)]
    for name, runs in zip(clients, zip(*rounds)):
        seconds, cpu, connections = zip(*runs)
        print(
            f"{name:26} median {statistics.median(seconds):.2f} s,"
            f" from {min(seconds):.2f} to {max(seconds):.2f};"
            f" CPU {statistics.median(cpu):.2f} s; at most {max(connections)} connections"
        )


if __name__ == "__main__":
    main()
