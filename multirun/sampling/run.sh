#!/usr/bin/env bash
# The paper's models under its sampling schemes, with and without its amendment.
set -euo pipefail
here=multirun/sampling
source multirun/paper.sh
schemes=(sampling=full,uni100,uni200,uni500,uni1000,pop100,pop200,pop500,pop1000)
amended=(sampling=uni100,pop100 sampling.correction=rank)
twelve to_rs "${schemes[@]}"
twelve to_rs "${amended[@]}"
on_lastfm "${schemes[@]}"
on_lastfm "${amended[@]}"
python multirun/verdicts.py $here
