import sys

from recbench.commands.consistency import main

sys.exit(main())
