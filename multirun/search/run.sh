#!/usr/bin/env bash
# Grid against sequential search, each within its own seed.
set -euo pipefail
here=multirun/search
recbench study=search data=ml100k model=itemknn,ials 'seed=range(10)' search.patience=null tuned=false \
  hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
