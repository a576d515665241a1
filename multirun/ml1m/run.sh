#!/usr/bin/env bash
# ML-1M under a random and a temporal split. Every model gets a grid of four points.
set -euo pipefail
here=multirun/ml1m
protocol=(data=ml1m split=ro_rs) extra=("$@")
source multirun/grid.sh
grid itemknn k=[100,400] shrink=[0,50]
grid rp3beta alpha=[0.75,1.0] beta=[0.4,0.6] k=200
grid ease reg=[250.0,500.0,1000.0,2000.0]
grid ials reg=[0.006,0.02] negative_weight=[0.1,0.3]
grid gfcf dim=[32,128] weight=[0.3,1.0]
grid enmf negative_weight=[0.1,0.3] dropout=[0.3,0.5] lr=0.01
recbench -m --config-dir $here data=ml1m split=ro_rs,to_rs seed=0,1,2 \
  model=pop,itemknn,rp3beta,ease,ials,gfcf,enmf hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
