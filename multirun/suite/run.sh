#!/usr/bin/env bash
# The paper's questions of sampling, metrics and splitting, with fast models on ten data sets.
set -euo pipefail
here=multirun/suite
source multirun/suite.sh
cutoffs="cutoffs=[10,100]"
timed=(ml100k movietweetings yoochoose online_retail amazon_toys_5core)
for data in "${timed[@]}" lastfm; do
  baselines "$data" "$cutoffs" sampling=full,uni100,uni1000,pop100
  baselines "$data" "$cutoffs" sampling=uni100 sampling.correction=rank
done
for data in amazon_beauty_5core ml1m tafeng; do
  baselines "$data" "$cutoffs" split=to_rs sampling=full,uni100,pop100
done
baselines citeulike "$cutoffs" sampling=full,uni100,pop100
for data in "${timed[@]}" ml1m; do baselines "$data" "$cutoffs" split=ro_rs; done
for data in "${timed[@]}"; do baselines "$data" "$cutoffs" split=ro_ls,to_ls; done
python multirun/verdicts.py $here
