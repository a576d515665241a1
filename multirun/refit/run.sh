#!/usr/bin/env bash
# A random and a temporal split, with and without a refit. No model is tuned.
set -euo pipefail
here=multirun/refit
recbench study=refit data=ml100k split=ro_rs,to_rs 'seed=range(10)' \
  model=pop,itemknn,rp3beta,ease,ials,enmf hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
