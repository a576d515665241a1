#!/usr/bin/env bash
# The LightGCN paper's fixed split, for four closed-form models at their defaults.
set -euo pipefail
here=multirun/gowalla
recbench study=published data=gowalla model=pop,itemknn,rp3beta,ials hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency --metric recall@20 ndcg@20
cp $here/consistency/results.csv $here/
