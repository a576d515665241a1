#!/usr/bin/env bash
# Under one timeline: all of a user's later rows as targets, against only the last.
set -euo pipefail
here=multirun/targets
source multirun/suite.sh
for data in ml100k movietweetings online_retail ml1m amazon_toys_5core; do
  on "$data" model=$in_time split=gt_rs split.target=all,last
done
python multirun/verdicts.py $here
