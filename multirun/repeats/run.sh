#!/usr/bin/env bash
# Only new items as targets, against items that may come again.
set -euo pipefail
here=multirun/repeats
source multirun/suite.sh
for data in online_retail yoochoose; do
  on "$data" model=pop,personalpop,itemknn,rp3beta,ials split.ties=together data.repeats=first,keep
done
python multirun/verdicts.py $here
