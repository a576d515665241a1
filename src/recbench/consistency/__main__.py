import sys

from recbench.consistency.command import main

sys.exit(main())
