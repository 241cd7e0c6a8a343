"""The wheel's `cenote` command. It stands outside the package, which takes long to import."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "cenote", "bin", "cenote")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execv(program, ["cenote", *sys.argv[1:]])
