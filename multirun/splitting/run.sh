#!/usr/bin/env bash
# The paper's models under its four splits of ML-100K. The three slowest take only the cuts by ratio.
set -euo pipefail
here=multirun/splitting
source multirun/paper.sh
for split in to_rs ro_rs; do twelve $split; done
raced data=ml100k split=to_ls,ro_ls model=$nine
python multirun/verdicts.py $here
