#!/usr/bin/env bash
# ML-1M, one seed: twelve models under two splits, with every sampling scheme and metric.
set -euo pipefail
here=multirun/ml1m
study=(study=sampling data=ml1m filter=none split=ro_rs,to_rs "cutoffs=[10,100]"
  sampling.per=item sampling.correction=none,rank)
recbench "${study[@]}" model=pop,itemknn,bprmf,svdpp,ncf,fism,ngcf,lightgcn,cdae,multivae,enmf \
  hydra.sweep.dir=$here/runs/rest "$@"
# NAIS is slow here, and had no search. These settings are a guess from FISM's.
recbench "${study[@]}" model=nais model.lr=0.01 model.reg=1e-6 model.beta=0.7 \
  model.layer_reg=0.03 model.batch_size=16384 hydra.sweep.dir=$here/runs/nais "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
