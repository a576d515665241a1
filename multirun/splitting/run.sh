#!/usr/bin/env bash
# Five splits. Last.FM has no timestamps, so it gets the two random ones.
set -euo pipefail
here=multirun/splitting
recbench study=splitting data=ml100k,lastfm seed=0,1,2 hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
