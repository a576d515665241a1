# What verdicts.py asks of a study's runs, on each of its data sets.
#   order: [AXIS, A, B]    do A and B order the models alike?
#   claim: [MODEL, RIVAL]  is MODEL better?
#   change: [AXIS, A, B]   does each model do better under A than under B?
# `where` picks runs, and `metric` is NDCG@10 unless it is given. On any other axis with several
# labels, a question takes recbench's default, or else the first.
sampling: &sampling
  uni100: {order: [sampling, full, uni100]}
  uni1000: {order: [sampling, full, uni1000]}
  pop100: {order: [sampling, full, pop100]}
  amended: {order: [sampling, full, "uni100[correction=rank]"]}
metrics: &metrics
  mrr: {order: [metric, ndcg@10, mrr@10]}
  map: {order: [metric, ndcg@10, map@10]}
  deep: {order: [metric, ndcg@10, ndcg@100]}
  recall: {order: [metric, ndcg@10, recall@10]}
  auc: {order: [metric, ndcg@10, gauc]}
  novelty: {order: [metric, ndcg@10, novelty@10]}
  coverage: {order: [metric, ndcg@10, coverage@10]}
  hit: {order: [metric, hit@10, precision@10]}
  items: {order: [group, items_head, items_tail]}
  activity: {order: [group, users_low, users_high]}
splitting: &splitting
  order_rs: {order: [split, ro_rs, to_rs]}
  order_ls: {order: [split, ro_ls, to_ls]}
  cut_ro: {order: [split, ro_rs, ro_ls]}
  cut_to: {order: [split, to_rs, to_ls]}
  invalid: {change: [split, to_rs, ro_rs], metric: invalid@10}
suite:
  <<: [*sampling, *metrics, *splitting]
filtering:
  core10: {order: [filter, core5, core10]}
objective:
  bprmf: {claim: [bprmf_bce, bprmf]}
  svdpp: {claim: [svdpp, svdpp_bpr]}
  ncf: {claim: [ncf, ncf_bpr]}
  fism: {claim: [fism, fism_bpr]}
  ngcf: {claim: [ngcf_bce, ngcf]}
  lightgcn: {claim: [lightgcn_bce, lightgcn]}
  cdae: {claim: [cdae, bprmf]}
  multivae: {claim: [multivae, bprmf]}
  enmf: {claim: [enmf, bprmf]}
search:
  sequential: {change: [search, sequential, grid]}
tuning:
  untuned: {order: [search, "race[trials=4]", "race[trials=1]"]}
  gain:
    change: [search, "race[trials=4]", "race[trials=1]"]
    where: model=itemknn,userknn,rp3beta,ials,gfcf,ease
refit:
  refit: {order: [refit, "false", "true"]}
  gain: {change: [refit, "true", "false"]}
users:
  heldout: {order: [split, ro_rs, heldout_users]}
targets:
  last: {order: [split, gt_rs, "gt_rs[target=last]"]}
ties:
  file: {order: [split, to_ls, "to_ls[ties=file]"]}
  gain: {change: [split, "to_ls[ties=file]", to_ls], where: model=sr}
repeats:
  keep: {order: [repeats, first, keep]}
cold:
  cold: {order: [split, ro_rs, cold_items]}
