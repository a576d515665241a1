#!/usr/bin/env bash
# Equal times in the order of the file, against a seeded order.
set -euo pipefail
here=multirun/ties
source multirun/suite.sh
for data in ml100k online_retail; do on "$data" model=$in_time split=to_ls split.ties=file,hash; done
for data in amazon_toys_5core amazon_beauty_5core; do
  on "$data" model=$in_time filter=core10 split=to_ls split.ties=file,hash
done
on movietweetings model=$in_time split=to_ls split.ties=file,hash
python multirun/verdicts.py $here
