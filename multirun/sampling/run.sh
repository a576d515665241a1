#!/usr/bin/env bash
# The paper's schemes: negatives per held-out item, with and without its amendment.
set -euo pipefail
here=multirun/sampling
recbench study=sampling data=ml100k,lastfm seed=0,1,2 sampling.per=item sampling.correction=none,rank \
  hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
