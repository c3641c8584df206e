"""Runs examples/fetch against nginx, and against a server that never answers."""

import os
import pty
import re
import select
import signal
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from harness import TIMEOUT, WORKER_COUNTS, ExampleTest, environment, numbers, program
from nginx import Nginx, running_nginx

SUCCESS = r"^(\d+)\t200\t"
FAILURE = r"^line (\d+): "


def summary(succeeded: int = 0, failed: int = 0, cancelled: int = 0, bad: int = 0) -> str:
    return f"{succeeded} succeeded, {failed} failed, {cancelled} cancelled, {bad} bad lines\n"


def leak_checker() -> str:
    """What to preload so that a leak is reported; nothing if the program has its own sanitizer."""
    if re.search(rb"__[at]san_init", Path(program()).read_bytes()):
        return ""
    return subprocess.check_output(["gcc", "-print-file-name=liblsan.so"], text=True).strip()


class FetchTest(ExampleTest):
    def write_list(self, urls: Sequence[str]) -> Path:
        path = self.scratch / "urls"
        path.write_text("".join(f"{url}\n" for url in urls))
        return path

    def start_nginx(self, name: str = "nginx") -> Nginx:
        return self.enterContext(running_nginx(self.scratch / name))

    def start(
        self, workers: int, *arguments: str | Path, errors: int | None = None, preload: str = ""
    ) -> subprocess.Popen[bytes]:
        """Standard error goes to a file unless given, so that it never holds the program up."""
        with open(self.scratch / "errors", "wb") as log:
            process = subprocess.Popen(
                [program(), *arguments],
                env=environment(workers, LD_PRELOAD=preload),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors or log,
                bufsize=0,
                pipesize=4096,
            )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: subprocess.Popen[bytes], status: int) -> tuple[str, str]:
        output, _ = process.communicate(timeout=TIMEOUT)
        errors = (self.scratch / "errors").read_text()
        self.check_exit(process.returncode, status, errors)
        return output.decode(), errors

    def read_until(self, fd: int, wanted: str) -> str:
        text = ""
        while not re.search(wanted, text):
            self.assertTrue(select.select([fd], [], [], TIMEOUT)[0], text[-500:])
            more = os.read(fd, 4096)
            self.assertTrue(more, text[-500:])
            text += more.decode()
        return text


class WithNginx(FetchTest):
    def test_each_url_once_on_few_connections(self) -> None:
        for workers in WORKER_COUNTS:
            count = 10_000 if workers == 2 else 1000
            server = self.start_nginx(f"nginx{workers}")
            command = [program(), "--limit", "100", str(self.write_list(server.urls(count)))]
            output, errors = self.run_program(command, environment(workers))
            self.assertEqual(errors, summary(count))
            self.assertCountEqual(numbers(SUCCESS, output), range(1, count + 1))
            paths, connections = server.stop_and_read_log()
            self.assertCountEqual(paths, [f"/{line}" for line in range(1, count + 1)])
            self.assertLessEqual(connections, 100)

    def threads_made(self, urls: Sequence[str]) -> int:
        command = [program("MOCK_DNS"), "--limit", "100", str(self.write_list(urls))]
        output, trace = self.run_traced("clone,clone3", command, environment(2))
        self.assertEqual(len(numbers(SUCCESS, output)), len(urls))
        return trace.count("CLONE_THREAD")

    def test_no_thread_is_made_for_a_request(self) -> None:
        spare_threads = 16  # a few for each worker, where a thread for each request would be 100
        server = self.start_nginx()
        for host, count in (("127.0.0.1", 10_000), ("a.test", 1000)):
            for_one = self.threads_made(server.urls(1, host))
            self.assertGreaterEqual(for_one, 2)
            for_many = self.threads_made(server.urls(count, host))
            self.assertLessEqual(for_many, for_one + spare_threads)

    def test_each_name_is_looked_up_once(self) -> None:
        server = self.start_nginx()
        hosts = ["a.test", "bücher.test", "unknown.invalid"]
        urls = self.write_list([url for host in hosts for url in server.urls(50, host)])
        for workers in WORKER_COUNTS:
            _, errors = self.run_program([program("MOCK_DNS"), urls], environment(workers), 1)
            looked_up = re.findall("look-up of (.*)", errors)
            self.assertCountEqual(looked_up, ["a.test", "xn--bcher-kva.test", "unknown.invalid"])
            self.assertCountEqual(numbers(FAILURE + ".*cannot resolve", errors), range(101, 151))
            self.assertIn(summary(100, 50), errors)

    def test_a_proxy_resolves_names_itself(self) -> None:
        server = self.start_nginx()
        env = environment(2, http_proxy=f"http://127.0.0.1:{server.port}")
        urls = self.write_list(server.urls(3, "unknown.invalid"))
        self.assertEqual(self.run_program([program("MOCK_DNS"), urls], env)[1], summary(3))

    def test_server_stops_halfway_and_nothing_leaks(self) -> None:
        for workers in WORKER_COUNTS:
            count = 10_000 if workers == 2 else 2000
            server = self.start_nginx(f"nginx{workers}")
            urls = self.write_list(server.urls(count))
            process = self.start(workers, "--limit", "100", urls, preload=leak_checker())
            assert process.stdout
            # The pipe is small, so fetch cannot get far ahead of what has been read.
            early = b""
            while early.count(b"\n") < count // 2:
                early += self.read_until(process.stdout.fileno(), "\n").encode()
            paths, _ = server.stop_and_read_log()
            late, errors = self.finish(process, 1)
            succeeded, failed = numbers(SUCCESS, early.decode() + late), numbers(FAILURE, errors)
            self.assertCountEqual(succeeded + failed, range(1, count + 1))
            self.assertLessEqual({f"/{line}" for line in succeeded}, set(paths))
            self.assertGreater(len(failed), count // 4)
            self.assertTrue(errors.endswith(summary(len(succeeded), len(failed))))

    def test_every_socket_is_closed(self) -> None:
        # A bound socket that does not listen refuses each connection.
        refusing = self.enterContext(socket.socket())
        refusing.bind(("127.0.0.1", 0))
        refused = [f"http://127.0.0.1:{refusing.getsockname()[1]}/"] * 300
        urls = self.write_list(self.start_nginx().urls(300) + refused)
        command = [program(), "--limit", "100", str(urls)]
        _, trace = self.run_traced("connect,close", command, environment(2), 1)
        opened = set(re.findall(r"connect\(\d+<socket:\[(\d+)", trace))
        self.assertGreater(len(opened), 300)
        self.assertLessEqual(opened, set(re.findall(r"close\(\d+<socket:\[(\d+)", trace)))

    def test_untidy_input(self) -> None:
        base = f"http://127.0.0.1:{self.start_nginx().port}"
        lines = [
            f"\ufeff{base}/1\r",
            "\r",
            f" \t{base}/3 \t\r",
            "not a URL",
            "# a comment",
            f"{base}/missing",
            f"{base}/two words",
            "file:///dev/null",
            f"{base}/9\0",
            f"{base}/" + "x" * 200_000,
            "",
            f"\ufeff{base}/12",
        ]
        tidy = [line.rstrip("\r") for line in lines]
        texts = ["\n".join(lines), "\r".join(tidy), "\r\n".join(tidy)]
        for workers, text in zip(WORKER_COUNTS, texts, strict=True):
            feed = text.encode()
            output, errors = self.run_program([program()], environment(workers), 1, feed)
            expected = [f"{n}\t200\t{len(str(n)) + 2}\t{base}/{n}" for n in (1, 3, 12)]
            self.assertCountEqual(output.splitlines(), expected)
            self.assertCountEqual(numbers(FAILURE, errors), [4, 6, 7, 8, 9, 10])
            for message in ("4: a URL must", "6: .*HTTP 404", "9: .*NUL", "10: .*64 KiB"):
                self.assertRegex(errors, f"line {message}")
            self.assertTrue(errors.endswith(summary(3, 1, bad=5)))

    def test_bodies_are_saved_and_nothing_is_overwritten(self) -> None:
        server = self.start_nginx()
        body = bytes(range(256)) * 20_000
        (server.directory / "files").mkdir()
        (server.directory / "files/big").write_bytes(body)
        saved = self.scratch / "saved"
        saved.mkdir()
        (saved / "3").write_text("mine")
        paths = ("files/big", "missing", "3")
        urls = self.write_list([f"http://127.0.0.1:{server.port}/{path}" for path in paths])
        _, errors = self.run_program([program(), "--output", saved, urls], environment(2), 1)
        self.assertRegex(errors, "line 3: .*File exists")
        self.assertEqual(
            {path.name: path.read_bytes() for path in saved.iterdir()}, {"1": body, "3": b"mine"}
        )

    def test_rate(self) -> None:
        urls = self.write_list(self.start_nginx().urls(21))
        start = time.monotonic()
        _, errors = self.run_program([program(), "--rate", "50", urls], environment(2))
        self.assertGreaterEqual(time.monotonic() - start, 20 / 50)  # load can only lengthen it
        self.assertEqual(errors, summary(21))

    def test_progress_on_a_terminal(self) -> None:
        urls = self.start_nginx().urls(3)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        process = self.start(2, errors=terminal)
        assert process.stdin
        for done, url in enumerate(urls, 1):
            process.stdin.write(f"{url}\n".encode())
            self.read_until(screen, f"fetching: {done} succeeded, 0 failed")
        self.finish(process, 0)
        self.read_until(screen, re.escape("\r\033[K" + summary(3).strip()))


class WithSilentServer(FetchTest):
    def listen(self) -> tuple[socket.socket, str]:
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0), backlog=256))
        listener.settimeout(TIMEOUT)
        return listener, f"http://127.0.0.1:{listener.getsockname()[1]}/"

    def test_interrupt_with_requests_running_and_queued(self) -> None:
        for workers in WORKER_COUNTS:
            listener, url = self.listen()
            process = self.start(workers, "-l100", "-t1000", self.write_list([url] * 5000))
            for _ in range(100):
                self.enterContext(listener.accept()[0])
            process.send_signal(signal.SIGINT)
            output, errors = self.finish(process, 130)
            [read] = numbers(r"interrupted, with (\d+) lines", errors)
            self.assertIn(read, range(100, 1200))
            self.assertCountEqual(numbers(FAILURE, errors), range(1, read + 1))
            self.assertIn(summary(cancelled=read), errors)
            self.assertEqual(output, "")
            self.assertFalse(select.select([listener], [], [], 0)[0], "a 101st connection")

    def test_interrupt_while_waiting_for_input(self) -> None:
        listener, url = self.listen()
        process = self.start(2, "-t1000")
        assert process.stdin
        process.stdin.write(f"{url}\n".encode())
        self.enterContext(listener.accept()[0])
        process.send_signal(signal.SIGINT)
        process.wait(TIMEOUT)  # with its input still open
        self.assertIn(summary(cancelled=1), self.finish(process, 130)[1])

    def test_timeout(self) -> None:
        urls = self.write_list([self.listen()[1]] * 6)
        for workers in WORKER_COUNTS:
            _, errors = self.run_program([program(), "-l3", "-t.05", urls], environment(workers), 1)
            self.assertCountEqual(numbers(FAILURE + ".*Timed out", errors), range(1, 7))


class Usage(FetchTest):
    def test_mistakes_are_named(self) -> None:
        mistakes = {
            "--limit=0": "--limit needs",
            "--limit=2.5": "whole number",
            "--rate=nan": "--rate needs",
            "--timeout=5ms": "--timeout needs",
            "--colour": "--help",
            str(self.scratch / "absent"): "absent: No such file",
        }
        for argument, message in mistakes.items():
            self.assertIn(message, self.run_program([program(), argument], environment(2), 2)[1])
        _, errors = self.run_program([program(), self.scratch], environment(2), 1)
        self.assertIn("Is a directory", errors)

    def test_empty_input(self) -> None:
        self.assertEqual(self.run_program([program()], environment(2)), ("", summary()))
