#!/usr/bin/env bash
# Every metric, at cutoffs 10 and 100.
set -euo pipefail
here=multirun/metrics
recbench study=metrics data=ml100k,lastfm 'seed=range(10)' \
  model=pop,itemknn,rp3beta,ease,ials,bprmf,fism,lightgcn hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
