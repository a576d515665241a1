#!/usr/bin/env bash
# The protocol of RecBole's published results: unfiltered, random 8:1:1, full ranking.
set -euo pipefail
here=multirun/published
extra=("$@")
run() {
  local data=$1 model=$2 patience=$3
  shift 3
  recbench data="$data" split=ro_rs filter=none model="$model" "${@/#/model.}" trainer.valid_every=5 \
    trainer.patience="$patience" hydra.run.dir="$here/runs/$model-$data" ${extra[@]+"${extra[@]}"}
}
run ml1m bprmf 20 lr=0.005 reg=0.01 batch_size=32768
run ml1m ncf 20 lr=0.005 reg=0.005 layer_reg=0.03 batch_size=32768
run ml1m ngcf 20 init=null dropout=0.0 lr=0.004 reg=0.006 batch_size=32768
run ml1m lightgcn 20 layers=2 lr=0.02 reg=0.001 batch_size=65536
run lastfm bprmf 50 lr=0.002 reg=0.008 batch_size=8192
run lastfm ncf 50 lr=0.004 reg=0.008 layer_reg=0.1 batch_size=8192
run lastfm ngcf 50 init=null dropout=0.1 lr=0.004 reg=0.00003 batch_size=16384
run lastfm lightgcn 50 layers=4 lr=0.01 reg=0.0002 batch_size=16384
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
