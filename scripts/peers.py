#!/usr/bin/env python3
"""Times other libraries' NMS on the data sets of nms-bench. See docs/peers.md."""

import sys
from importlib.util import find_spec

if __name__ == "__main__":
    if find_spec("numpy") is None:
        print(f"peers.py: {sys.executable} lacks NumPy, which every peer needs", file=sys.stderr)
        sys.exit(4)

    from peer_bench.cli import main

    sys.exit(main(sys.argv[1:]))
