"""`python -m recbench.inspect`."""

import sys

from recbench.commands.inspect import main

if __name__ == "__main__":
    sys.exit(main())
