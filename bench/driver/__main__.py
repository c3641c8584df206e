import signal
import sys

from .cli import main

signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `tools/bench list | head` ends quietly
sys.exit(main(sys.argv[1:]))
