import io
import signal
import sys

from .cli import main

signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `tools/bench list | head` ends quietly
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="replace")  # an ASCII locale has no "±"
sys.exit(main(sys.argv[1:]))
