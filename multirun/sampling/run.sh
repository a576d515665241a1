#!/usr/bin/env bash
# Negatives per held-out item, as in the paper, with and without its amendment.
set -euo pipefail
here=multirun/sampling
recbench study=sampling data=ml100k,lastfm 'seed=range(10)' sampling=full,uni100,uni1000,pop100 \
  sampling.per=item sampling.correction=none,rank \
  model=pop,itemknn,rp3beta,ease,ials,bprmf,fism,lightgcn hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
