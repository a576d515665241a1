#!/usr/bin/env bash
# Sequential search against the whole grid.
set -euo pipefail
here=multirun/search
source multirun/suite.sh
for data in "${small[@]}"; do on "$data" model=itemknn search=grid,sequential search.trials=null; done
python multirun/verdicts.py $here
