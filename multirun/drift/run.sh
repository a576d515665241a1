#!/usr/bin/env bash
# Three windows of time. No model is tuned.
set -euo pipefail
here=multirun/drift
recbench study=drift data=ml100k 'seed=range(10)' \
  model=pop,itemknn,rp3beta,ease,ials,enmf hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
