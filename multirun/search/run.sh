#!/usr/bin/env bash
# Grid against sequential search, for two models and one seed.
set -euo pipefail
here=multirun/search
recbench study=search data=ml100k,lastfm model=itemknn,bprmf tuned=false \
  trainer.patience=20 trainer.valid_every=1 hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
