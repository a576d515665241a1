#!/usr/bin/env bash
# The searches behind conf/tuned/.
set -euo pipefail
set -f # lists in brackets are no file patterns
runs=multirun/tuning/runs
extra=("$@")

models=itemknn,ease,ials,rp3beta,cdae,multivae,enmf,nais,bprmf,bprmf_bce,svdpp,svdpp_bpr
models+=,fism,fism_bpr,ncf,ncf_bpr,ngcf,ngcf_bce,lightgcn,lightgcn_bce
recbench -m data=ml100k model=$models search=tpe search.trials=20 tuned=false \
  hydra.sweep.dir=$runs/ml100k "$@"
python -m recbench.tuned $runs/ml100k --out conf --force \
  --note "20 TPE trials over the model's own space, as for every model on this data."

# grid MODEL KEY=VALUE...: search the lists and hold the rest, on $data under $protocol.
grid() {
  local model=$1 key keys=()
  shift
  for key in "$@"; do
    if [[ $key == *=\[* ]]; then keys+=("model.space.$key"); else keys+=("model.$key"); fi
  done
  recbench -m data="$data" $protocol model="$model" "${keys[@]}" search=grid tuned=false \
    hydra.sweep.dir="$runs/$data/$model" ${extra[@]+"${extra[@]}"}
  python -m recbench.tuned "$runs/$data/$model" --out conf --force --note "$budget: $*"
}

data=lastfm budget="A grid of four points, as for every model on this data"
protocol="filter=none" # that of the published results
grid bprmf lr=[0.002,0.004] reg=[0.003,0.008] batch_size=8192
grid ngcf lr=[0.008,0.004] reg=[0.00003,0.0003] dropout=0.1 batch_size=16384
grid lightgcn lr=0.01 reg=[0.0002,0.001] layers=[3,4] batch_size=16384
protocol="filter=core5"
grid bprmf_bce lr=[0.002,0.004] reg=[0.003,0.008] batch_size=8192
grid ncf lr=0.004 reg=[0.003,0.008] layer_reg=[0.003,0.1] batch_size=8192
grid ncf_bpr lr=0.004 reg=[0.006,0.015] layer_reg=[0.003,0.1] batch_size=8192
grid ngcf_bce lr=0.003 reg=[0.0005,0.003] dropout=[0.1,0.3] batch_size=16384
grid lightgcn_bce lr=0.01 reg=[0.0002,0.001] layers=[2,3] batch_size=16384
grid svdpp,svdpp_bpr lr=[0.006,0.02] reg=[5e-6,2e-5] batch_size=16384
grid fism,fism_bpr lr=[0.006,0.02] reg=[5e-6,2e-5] alpha=0.5 batch_size=16384
grid nais lr=0.01 reg=[4e-6,1e-5] layer_reg=[0.01,0.1] beta=0.5
grid multivae lr=0.002 kl_weight=[0.2,0.5] dropout=[0.3,0.5]
grid cdae lr=0.01 reg=[0.001,0.004] dropout=[0.3,0.6]
grid enmf lr=0.01 negative_weight=[0.05,0.2] dropout=[0.3,0.5]
grid itemknn k=[100,400] shrink=[0,20]
grid ease reg=[30.0,60.0,125.0,250.0]
grid ials reg=[0.006,0.02] negative_weight=[0.1,0.3]
grid rp3beta alpha=[0.5,0.75] beta=[0.3,0.5] k=200

budget="A small grid. Models on this data had unequal budgets, and some had none"
data=ml1m protocol="filter=none split=ro_rs"
grid bprmf lr=0.005 reg=[0.01,0.015] batch_size=32768
grid ncf lr=0.005 reg=0.005 layer_reg=[0.0,0.03] batch_size=32768
grid ngcf lr=0.004 reg=[0.0003,0.001,0.006,0.012] dropout=0.0 batch_size=32768
grid lightgcn lr=0.02 reg=[0.0006,0.001] layers=2 batch_size=65536
grid svdpp lr=0.01 reg=[1e-6,3e-6] batch_size=65536
grid fism lr=0.01 reg=[5e-7,2e-6] alpha=0.5 batch_size=65536
grid cdae lr=0.005 reg=[0.0003,0.0015] dropout=0.5
grid enmf lr=0.01 negative_weight=[0.1,0.3] dropout=0.3
grid itemknn k=[30,100,400] shrink=[0,50]
grid ease reg=[100.0,250.0,500.0,1000.0,2000.0,4000.0]
grid ials reg=[0.002,0.006,0.02] negative_weight=[0.1,0.3]
grid rp3beta alpha=[0.75,1.0] beta=[0.4,0.6,0.8] k=200

data=amazon_toys_5core protocol="filter=core5"
grid bprmf lr=0.01 reg=[0.005,0.02] batch_size=8192
grid svdpp lr=0.01 reg=[2e-6,1e-5] batch_size=8192
grid fism lr=0.01 reg=[2e-6,1e-5] alpha=0.5 batch_size=8192
grid nais lr=0.01 reg=[2e-6,1e-5] layer_reg=0.1 beta=0.5 batch_size=8192
grid ngcf lr=0.005 reg=[0.0001,0.002] dropout=0.1 batch_size=16384
grid lightgcn lr=0.02 reg=[0.0005,0.003] layers=3 batch_size=16384
grid itemknn k=[50,200,1000] shrink=[0,50]
grid ease reg=[10.0,30.0,100.0,250.0,500.0,1000.0]
grid ials reg=[0.002,0.01,0.05] negative_weight=[0.01,0.1]
grid rp3beta alpha=[0.5,1.0] beta=[0.0,0.2,0.4] k=200
