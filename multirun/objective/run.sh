#!/usr/bin/env bash
# Four models under BPR and under BCE, beside three that learn from whole rows.
set -euo pipefail
here=multirun/objective
recbench study=objective data=ml100k 'seed=range(10)' \
  model=bprmf,bprmf_bce,svdpp,svdpp_bpr,fism,fism_bpr,lightgcn,lightgcn_bce,cdae,multivae,enmf \
  hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
