#!/usr/bin/env bash
# The paper's models by every metric, at cutoffs 10 and 100.
set -euo pipefail
here=multirun/metrics
source multirun/paper.sh
twelve to_rs "cutoffs=[10,100]"
on_lastfm "cutoffs=[10,100]"
python multirun/verdicts.py $here
