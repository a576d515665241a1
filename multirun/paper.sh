# Sourced by the studies of the paper's own models. They set $here first.
extra=("$@")
nine=pop,itemknn,bprmf,svdpp,fism,lightgcn,cdae,multivae,enmf

# raced KEY=VALUE...: three seeds, with the default race within each split and seed.
raced() {
  recbench -m seed=0,1,2 hydra.sweep.dir="$here/runs" "$@" ${extra[@]+"${extra[@]}"}
}

# tuned_once MODELS SPLIT KEY=VALUE...: the same on ML-100K, but all seeds take the settings of one race.
tuned_once() {
  local models=$1 split=$2 kept=multirun/slowest/$2
  shift 2
  recbench -m data=ml100k split="$split" model="$models" search=race tuned=false \
    hydra.sweep.dir="$kept/searches" ${extra[@]+"${extra[@]}"}
  python -m recbench.tuned "$kept/searches" --out "$kept" --force
  raced --config-dir "$kept" data=ml100k split="$split" model="$models" "$@"
}

# twelve SPLIT KEY=VALUE...: all the paper's models on ML-100K.
twelve() {
  raced data=ml100k split="$1" model=$nine "${@:2}"
  tuned_once ncf,nais,ngcf "$@"
}

# on_lastfm KEY=VALUE...: those whose races are affordable there.
on_lastfm() { raced data=lastfm model=pop,itemknn,svdpp,fism,cdae,enmf "$@"; }
