"""`python -m recbench.recommend`."""

import sys

from recbench.commands.recommend import main

if __name__ == "__main__":
    sys.exit(main())
