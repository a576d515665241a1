#!/usr/bin/env bash
# The 5-core against the 10-core, on the data sets that it changes most.
set -euo pipefail
here=multirun/filtering
source multirun/suite.sh
for data in lastfm movietweetings yoochoose online_retail amazon_toys_5core; do
  baselines "$data" filter=core5,core10
done
python multirun/verdicts.py $here
