import sys

from recbench.analyse import main

sys.exit(main())
