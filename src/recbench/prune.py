"""`python -m recbench.prune`."""

import sys

from recbench.commands.prune import main

if __name__ == "__main__":
    sys.exit(main())
