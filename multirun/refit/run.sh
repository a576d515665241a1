#!/usr/bin/env bash
# Three splits, with and without a refit. No model is tuned.
set -euo pipefail
here=multirun/refit
recbench study=refit data=ml100k seed=0,1,2 model=pop,itemknn,rp3beta,ease,ials,bprmf \
  hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
