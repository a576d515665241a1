#!/usr/bin/env bash
# SASRec, GRU4Rec and GF-CF beside older models, on the last item. Every model gets a grid of four points.
set -euo pipefail
# With a patience of 10, LightGCN stopped on an early plateau in half of the seeds.
here=multirun/modern
protocol=(data=ml100k split=to_ls trainer.patience=30) extra=("$@")
source multirun/grid.sh
grid sasrec lr=[0.003,0.01] dropout=[0.2,0.35] max_length=50
grid gru4rec lr=[0.003,0.01] dropout=[0.2,0.35] max_length=50
grid lightgcn reg=[0.0002,0.002] layers=[2,3] lr=0.02
grid ease reg=[100.0,250.0,500.0,1000.0]
grid ials reg=[0.006,0.02] negative_weight=[0.1,0.3]
grid gfcf dim=[16,64] weight=[0.3,1.0]
# The refit gives every model the validation item, which the sequential ones read in any case.
recbench -m --config-dir $here "${protocol[@]}" 'seed=range(10)' sampling=full,uni100 refit=true \
  model=pop,ease,ials,gfcf,lightgcn,gru4rec,sasrec hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
