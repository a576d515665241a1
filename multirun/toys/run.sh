#!/usr/bin/env bash
# Amazon Toys, one seed: 5-core against 10-core, with every sampling scheme.
# NCF is left out: it is the slowest model on this data, and has no tuned settings for it.
set -euo pipefail
here=multirun/toys
recbench study=sampling data=amazon_toys_5core filter=core5,core10 \
  model=pop,itemknn,bprmf,svdpp,fism,nais,ngcf,lightgcn sampling.per=item sampling.correction=none,rank \
  hydra.sweep.dir=$here/runs "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
