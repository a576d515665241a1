"""`python -m recbench`."""

import sys

from recbench.commands.run import main

if __name__ == "__main__":
    sys.exit(main())
