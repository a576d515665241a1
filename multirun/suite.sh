# Sourced by the studies that run on many data sets. They set $here first.
extra=("$@")
folder=${RECBENCH_DATA_DIR:-~/.cache/recbench}
small=(ml100k lastfm movietweetings yoochoose online_retail)
in_time=pop,recentpop,sr,itemknn,rp3beta,ials

# on DATA KEY=VALUE...: five seeds, with a short race within each split and seed.
on() {
  local name=$1 data=("data=$1")
  shift
  if [[ $name == tafeng ]]; then # tafeng_merged.json of Li and others, TOIS 2023
    data=(data=file data.name=tafeng data.path="$(echo "$folder"/tafeng/tafeng_merged.json*)")
  fi
  recbench -m "${data[@]}" seed=0,1,2,3,4 search=race search.trials=4 trainer.valid_users=3000 \
    hydra.sweep.dir="$here/runs/$name" "$@" ${extra[@]+"${extra[@]}"}
}

# baselines DATA KEY=VALUE...: the fast models. On about 10,000 items or more, EASE is left out,
# and GF-CF keeps its authors' 256 singular vectors.
baselines() {
  local fast=pop,itemknn,userknn,rp3beta,ials
  case $1 in
    amazon_* | citeulike | tafeng)
      on "$@" model=$fast
      on "$@" model=gfcf model.dim=256
      ;;
    *) on "$@" model=$fast,gfcf,ease ;;
  esac
}
