#!/usr/bin/env bash
# A race against each model's defaults, which are a race's first trial.
set -euo pipefail
here=multirun/tuning
source multirun/suite.sh
for data in "${small[@]}"; do baselines "$data" search.trials=1,4; done
python multirun/verdicts.py $here
