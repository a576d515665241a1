#!/usr/bin/env bash
# Amazon Toys, which is sparse. Every model gets a grid of two points.
set -euo pipefail
here=multirun/toys
protocol=(data=amazon_toys_5core trainer.valid_every=4 trainer.patience=12) extra=("$@")
source multirun/grid.sh
grid xsimgcl layers=[2,3] contrast_weight=0.03 lr=0.005 noise=0.1 temperature=0.2 batch_size=2048
grid lightgcn layers=[3,4] reg=0.0005 lr=0.02 batch_size=16384
grid itemknn k=[50,200] shrink=50
grid rp3beta beta=[0.0,0.2] alpha=0.5 k=200
grid ials reg=[0.01,0.05] negative_weight=0.01
grid gfcf dim=[64,256] weight=0.3
recbench -m --config-dir $here "${protocol[@]}" seed=0,1,2 sampling=full,uni100 sampling.correction=none,rank \
  model=pop,itemknn,rp3beta,ials,gfcf,lightgcn,xsimgcl hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
