#!/usr/bin/env bash
# No filter, 5-core and 10-core.
set -euo pipefail
here=multirun/filtering
study=(study=filtering seed=0,1,2)
recbench "${study[@]}" data=ml100k hydra.sweep.dir=$here/runs/ml100k "$@"
recbench "${study[@]}" data=lastfm filter=core5,core10 hydra.sweep.dir=$here/runs/lastfm "$@"
# NAIS is left out: it is by far the slowest model on the unfiltered catalogue of 17,632 items.
recbench "${study[@]}" data=lastfm filter=none model=pop,itemknn,bprmf,svdpp,ncf,fism,ngcf,lightgcn \
  hydra.sweep.dir=$here/runs/lastfm-unfiltered "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
