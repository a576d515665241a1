"""`python -m recbench.check`."""

import sys

from recbench.commands.check import main

if __name__ == "__main__":
    sys.exit(main())
