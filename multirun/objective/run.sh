#!/usr/bin/env bash
# Six models under BPR and under BCE, beside three that learn from whole rows.
set -euo pipefail
here=multirun/objective
recbench study=objective data=ml100k,lastfm seed=0,1,2 hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
