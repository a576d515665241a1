#!/usr/bin/env bash
# Known users against users who were held out.
set -euo pipefail
here=multirun/users
source multirun/suite.sh
for data in "${small[@]}"; do baselines "$data" split=ro_rs,heldout_users; done
python multirun/verdicts.py $here
