"""`python -m recbench.tuned`."""

import sys

from recbench.commands.tuned import main

if __name__ == "__main__":
    sys.exit(main())
