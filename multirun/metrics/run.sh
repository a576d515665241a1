#!/usr/bin/env bash
# Every metric, at cutoffs 10 and 100.
set -euo pipefail
here=multirun/metrics
recbench study=metrics data=ml100k,lastfm seed=0,1,2 hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
