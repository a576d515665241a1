#!/usr/bin/env bash
# Six of the paper's models under both BPR and BCE, beside its others.
set -euo pipefail
here=multirun/objective
source multirun/paper.sh
twelve to_rs
raced data=ml100k model=bprmf_bce,svdpp_bpr,fism_bpr,lightgcn_bce
tuned_once ncf_bpr,ngcf_bce to_rs
python multirun/verdicts.py $here
