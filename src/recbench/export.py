"""`python -m recbench.export`."""

import sys

from recbench.commands.export import main

if __name__ == "__main__":
    sys.exit(main())
