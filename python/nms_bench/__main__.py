"""The nms-bench command."""

import os
import signal
import sys
from pathlib import Path

from nms_bench import _core


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("NMS_BENCH_PYTHON", sys.executable)  # It has the other libraries.
    os.execv(Path(_core.__file__).with_name("nms-bench"), ["nms-bench", *sys.argv[1:]])


if __name__ == "__main__":
    main()
