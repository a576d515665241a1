#!/usr/bin/env bash
# Six fast models on five data sets, each tuned within every split and seed, by full and sampled ranking.
set -euo pipefail
here=multirun/suite
runs=(-m model=pop,itemknn,userknn,rp3beta,gfcf,ials sampling=full,uni100 seed=0,1,2,3,4 hydra.sweep.dir=$here/runs)
recbench "${runs[@]}" data=ml100k,movietweetings,online_retail,yoochoose split=ro_rs,to_rs "$@"
recbench "${runs[@]}" data=lastfm split=ro_rs "$@"
python multirun/verdicts.py $here
