#!/usr/bin/env bash
# Published results under held-out users, next items, targets in time and baskets. Beside the named
# data sets, it needs these in RECBENCH_DATA_DIR, each from its paper's code:
#   s3rec/                  Beauty.txt and Toys_and_Games.txt of Zhou and others, CIKM 2020
#   tafeng/                 tafeng_merged.json of Li and others, TOIS 2023
#   gowalla-heldout-users/  the split of Park and others, SIGIR 2025
set -euo pipefail
here=multirun/histories
data=${RECBENCH_DATA_DIR:-~/.cache/recbench}
extra=("$@")
run() {
  local name=$1
  shift
  recbench "$@" hydra.sweep.dir="$here/runs/$name" -m ${extra[@]+"${extra[@]}"}
}
in_order=(data=file data.columns.timestamp=row_order split=to_ls "refit=false,true")
beauty=("${in_order[@]}" data.name=s3rec_beauty data.path="$(echo "$data"/s3rec/Beauty.txt*)")
toys=("${in_order[@]}" data.name=s3rec_toys data.path="$(echo "$data"/s3rec/Toys_and_Games.txt*)")
run sr-beauty "${beauty[@]}" model=sr
run sr-toys "${toys[@]}" model=sr
run sasrec "${beauty[@]}" model=sasrec model.layers=1 model.dropout=0.2 model.max_length=50 \
  model.loss=softmax model.lr=0.001 model.batch_size=128
run bert4rec "${beauty[@]}" model=bert4rec model.layers=2 model.heads=4 model.mask=0.2 model.lr=0.005 \
  model.max_length=50 model.dropout=0.26 model.batch_size=256
run tafeng data=file data.name=tafeng data.path="$(echo "$data"/tafeng/tafeng_merged.json*)" filter=none \
  data.repeats=keep split=to_ls split.ties=together refit=false,true model=personalpop
run gowalla data=presplit data.path="$data/gowalla-heldout-users" "cutoffs=[20]" "metrics=[capped_recall]" \
  model=gfcf model.dim=256 model.weight=0.3

cut=(data=amazon_beauty_5core split=gt_rs split.test_from=2014-05-14 model=sasrec model.layers=3
  model.dropout=0.5 model.max_length=50 model.lr=0.003 model.batch_size=128 trainer.valid_every=1
  trainer.patience=5)
run validated "${cut[@]}" split.target=last split.new_users=true
# That fit's best epoch is the 16th. One fit of that length on all rows before the cut serves the targets.
whole=("${cut[@]}" split.valid_ratio=0 trainer.max_epochs=16)
run targets "${whole[@]}" split.target=last,first,successive split.new_users=true
run all "${whole[@]}"
python -m recbench.consistency $here/runs --out $here/consistency
cp $here/consistency/results.csv $here/
