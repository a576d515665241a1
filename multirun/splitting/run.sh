#!/usr/bin/env bash
# Five splits of ML-100K.
set -euo pipefail
here=multirun/splitting
recbench study=splitting data=ml100k 'seed=range(10)' \
  model=pop,itemknn,rp3beta,ease,ials,bprmf,fism,lightgcn hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
