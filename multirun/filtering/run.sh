#!/usr/bin/env bash
# The 5-core of Last.FM against its 10-core.
set -euo pipefail
here=multirun/filtering
recbench study=filtering data=lastfm filter=core5,core10 'seed=range(10)' \
  model=pop,itemknn,rp3beta,ease,ials,lightgcn hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
