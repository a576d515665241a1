#!/usr/bin/env bash
# The 5-core against the 10-core. Yoochoose has no 10-core, and that of MovieLens is nearly its 5-core.
set -euo pipefail
here=multirun/filtering
source multirun/suite.sh
for data in lastfm movietweetings online_retail amazon_toys_5core; do
  baselines "$data" filter=core5,core10
done
baselines amazon_beauty_5core split=to_rs filter=core5,core10
python multirun/verdicts.py $here
