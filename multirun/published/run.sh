#!/usr/bin/env bash
# The protocol of RecBole's published results: unfiltered, random 8:1:1, full ranking.
set -euo pipefail
here=multirun/published
recbench -m data=ml1m,lastfm split=ro_rs filter=none model=bprmf,ncf,ngcf,lightgcn \
  hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
