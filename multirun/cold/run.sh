#!/usr/bin/env bash
# Known items against cold ones, with CiteULike's tags and with MovieTweetings' titles and genres.
# Put item-tag.dat and movies.dat from the two publishers into their data sets' folders first.
set -euo pipefail
here=multirun/cold
data=${RECBENCH_DATA_DIR:-~/.cache/recbench}
recbench study=cold data=citeulike filter=core10 search.trials=4 data.features.format=counted \
  data.features.path="$(echo "$data"/citeulike-a/item-tag.dat*)" hydra.sweep.dir=$here/runs "$@"
recbench study=cold data=movietweetings search.trials=4 data.features.text=1 data.features.tags=2 \
  data.features.path="$(echo "$data"/movietweetings-100k/movies.dat*)" hydra.sweep.dir=$here/runs "$@"
python multirun/verdicts.py $here
