"""Lets torchrun start a command, as in `torchrun -m kosumi.tools train policy ...`."""

import sys

from kosumi.tools.cli import main

if __name__ == "__main__":
    sys.exit(main())
