#!/usr/bin/env bash
# A fit on train alone, against one on train plus validation.
set -euo pipefail
here=multirun/refit
source multirun/suite.sh
for data in "${small[@]}"; do baselines "$data" refit=false,true; done
python multirun/verdicts.py $here
