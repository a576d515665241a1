#!/usr/bin/env bash
# The published results that need long fits. On one CPU core, each can take an hour or more.
set -euo pipefail
here=multirun/long
ngcf=(split=ro_rs filter=none model=ngcf model.init=xavier model.reg=0 model.lr=0.0005
  trainer.max_epochs=900 trainer.patience=300 trainer.valid_every=5 trainer.replay=auto)
recbench data=ml1m "${ngcf[@]}" model.dropout=0 model.batch_size=16384 hydra.run.dir=$here/runs/ngcf-ml1m "$@"
recbench data=lastfm "${ngcf[@]}" model.dropout=0.1 model.batch_size=4096 hydra.run.dir=$here/runs/ngcf-lastfm "$@"
recbench data=ml1m data.min_rating=null split=to_ls split.ties=file model=sasrec model.lr=0.001 \
  model.dropout=0.1 model.batch_size=128 trainer.max_epochs=100 trainer.patience=10 trainer.valid_every=1 \
  hydra.run.dir=$here/runs/sasrec "$@"
average=+trainer.callbacks.average
recbench data=gowalla split.valid_ratio=0 "cutoffs=[20]" model=lightgcn model.draw=users model.layers=3 \
  model.lr=0.015 model.reg=0.0001 model.batch_size=135022 trainer.max_epochs=1400 \
  $average._target_=pytorch_lightning.callbacks.EMAWeightAveraging $average.decay=0.995 $average.use_buffers=false \
  hydra.run.dir=$here/runs/lightgcn "$@"
recbench data=gowalla model=ease model.reg=80 split.valid_ratio=0 "cutoffs=[20]" hydra.run.dir=$here/runs/ease "$@"
recbench data=gowalla model=gfcf model.dim=256 model.weight=0.3 split.valid_ratio=0 "cutoffs=[20]" \
  hydra.run.dir=$here/runs/gfcf "$@"
recbench data=gowalla model=chebycf model.dim=512 model.order=8 model.flatness=1.5 model.alpha=0.2 model.beta=0.4 \
  split.valid_ratio=0 "cutoffs=[20]" hydra.run.dir=$here/runs/chebycf "$@"
# The first split of Anelli and others, UMAP 2022. The penalties are their elastic net's, times the users.
recbench data=presplit data.path="${RECBENCH_DATA_DIR:-~/.cache/recbench}/ml-1m-anelli" split.valid_ratio=0 \
  model=slim model.reg=1773 model.l1=0.074 model.k=518 hydra.run.dir=$here/runs/slim "$@"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
