"""A private nginx on loopback, with one worker that logs each request."""

import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CONFIGURATION = """
daemon off;
user root; # ignored unless root runs the test, when "nobody" could not read its directory
pid nginx.pid;
events { worker_connections 512; }
http {
    log_format requests '$connection $request_uri';
    access_log access.log requests;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    keepalive_requests 1000000;
    server {
        listen 127.0.0.1:%d;
        location / { return 200 "$request_uri\\n"; }
        location /missing { return 404; }
        location /files/ { root .; }
    }
}
"""


@dataclass
class Nginx:
    process: subprocess.Popen[bytes]
    directory: Path
    port: int

    def urls(self, count: int, host: str = "127.0.0.1") -> list[str]:
        """Each ends in its line number."""
        return [f"http://{host}:{self.port}/{line}" for line in range(1, count + 1)]

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(30)

    def stop_and_read_log(self) -> tuple[list[str], int]:
        """Returns the path of each request, and how many connections brought them."""
        self.stop()
        rows = [row.split() for row in (self.directory / "access.log").read_text().splitlines()]
        return [path for _, path in rows], len({connection for connection, _ in rows})


@contextmanager
def running_nginx(directory: Path) -> Iterator[Nginx]:
    """Makes the directory and serves from it."""
    directory.mkdir()
    # nginx adopts the sockets listed in NGINX, so there is no race for a port or for start-up.
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        listener.setblocking(False)
        port = listener.getsockname()[1]
        (directory / "nginx.conf").write_text(CONFIGURATION % port)
        process = subprocess.Popen(
            ["nginx", "-p", str(directory), "-c", "nginx.conf", "-e", "error.log"],
            env=os.environ | {"NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        )
    server = Nginx(process, directory, port)
    try:
        yield server
    finally:
        server.stop()
