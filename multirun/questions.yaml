# What verdicts.py asks of each study's runs. `holm_p` is corrected over a study's questions.
#   order: [AXIS, A, B]    do A and B order the models alike?
#   claim: [MODEL, RIVAL]  is MODEL better?
#   change: [AXIS, A, B]   does one model score higher under A than under B?
# `where` picks the runs, and `metric` is NDCG@10 unless it is given.
splitting:
  - {order: [split, ro_rs, to_rs]}
  - {order: [split, ro_ls, to_ls]}
  - {order: [split, ro_rs, ro_ls]}
  - {order: [split, to_rs, to_ls]}
  - {order: [split, to_rs, gt_rs]}
  - {claim: [ease, lightgcn], where: split=ro_rs}
  - {claim: [ease, lightgcn], where: split=to_rs}
  - {change: [split, to_rs, ro_rs], where: model=lightgcn, metric: invalid@10}
ml1m:
  - {order: [split, ro_rs, to_rs]}
  - {claim: [ease, itemknn], where: split=ro_rs}
  - {claim: [ease, itemknn], where: split=to_rs}
  - {change: [split, to_rs, ro_rs], where: model=ease, metric: invalid@10}
sampling:
  - {order: [sampling, full, uni100], where: data=ml100k}
  - {order: [sampling, full, "uni100[correction=rank]"], where: data=ml100k}
  - {order: [sampling, full, uni1000], where: data=ml100k}
  - {order: [sampling, full, pop100], where: data=ml100k}
  - {order: [sampling, full, uni100], where: data=lastfm}
  - {order: [sampling, full, "uni100[correction=rank]"], where: data=lastfm}
  - {order: [sampling, full, uni1000], where: data=lastfm}
  - {order: [sampling, full, pop100], where: data=lastfm}
toys:
  - {order: [sampling, full, uni100]}
  - {order: [sampling, full, "uni100[correction=rank]"]}
  - {claim: [itemknn, lightgcn], where: sampling=full}
  - {claim: [itemknn, lightgcn], where: sampling=uni100}
  - {claim: [xsimgcl, lightgcn], where: sampling=full}
  - {claim: [gfcf, lightgcn], where: sampling=full}
filtering:
  - {order: [filter, core5, core10]}
metrics:
  - {order: [metric, ndcg@10, map@10], where: data=ml100k}
  - {order: [metric, ndcg@10, recall@10], where: data=ml100k}
  - {order: [metric, ndcg@10, ndcg@100], where: data=ml100k}
  - {order: [metric, ndcg@10, gauc], where: data=ml100k}
  - {order: [metric, ndcg@10, novelty@10], where: data=ml100k}
  - {order: [metric, ndcg@10, map@10], where: data=lastfm}
  - {order: [metric, ndcg@10, recall@10], where: data=lastfm}
  - {order: [metric, ndcg@10, ndcg@100], where: data=lastfm}
  - {order: [metric, ndcg@10, gauc], where: data=lastfm}
  - {order: [metric, ndcg@10, novelty@10], where: data=lastfm}
  - {order: [group, users_low, users_high], where: data=ml100k}
  - {order: [group, items_head, items_tail], where: data=ml100k}
  - {order: [group, users_low, users_high], where: data=lastfm}
  - {order: [group, items_head, items_tail], where: data=lastfm}
objective:
  - {claim: [bprmf_bce, bprmf]}
  - {claim: [svdpp, svdpp_bpr]}
  - {claim: [fism, fism_bpr]}
  - {claim: [lightgcn_bce, lightgcn]}
  - {claim: [cdae, bprmf]}
  - {claim: [multivae, bprmf]}
  - {claim: [enmf, bprmf]}
search:
  - {change: [search, sequential, grid], where: model=itemknn}
  - {change: [search, sequential, grid], where: model=ials}
refit:
  - {change: [refit, "true", "false"], where: model=ease split=ro_rs}
  - {change: [refit, "true", "false"], where: model=ease split=to_rs}
  - {order: [refit, "false", "true"], where: split=ro_rs}
  - {order: [refit, "false", "true"], where: split=to_rs}
  - {order: [split, ro_rs, to_rs], where: refit=false}
  - {order: [split, ro_rs, to_rs], where: refit=true}
drift:
  - {order: [split, "windows[window=0]", "windows[window=1]"]}
  - {order: [split, "windows[window=1]", "windows[window=2]"]}
modern:
  - {claim: [sasrec, ease], where: sampling=full}
  - {claim: [sasrec, lightgcn], where: sampling=full}
  - {claim: [sasrec, gru4rec], where: sampling=full}
  - {claim: [gfcf, lightgcn], where: sampling=full}
  - {order: [sampling, full, uni100]}
  - {order: [metric, ndcg@10, gauc], where: sampling=full}
cold:
  - {order: [split, ro_rs, cold_items], where: data=citeulike}
  - {claim: [cease, ease], where: data=citeulike split=ro_rs}
  - {claim: [cease, contentknn], where: data=citeulike split=cold_items}
  - {claim: [contentknn, random], where: data=citeulike split=cold_items}
  - {order: [split, ro_rs, cold_items], where: data=movietweetings}
  - {claim: [cease, ease], where: data=movietweetings split=ro_rs}
  - {claim: [cease, contentknn], where: data=movietweetings split=cold_items}
  - {claim: [contentknn, random], where: data=movietweetings split=cold_items}
suite:
  - {order: [sampling, full, uni100], where: data=ml100k split=to_rs}
  - {order: [sampling, full, uni100], where: data=movietweetings split=to_rs}
  - {order: [sampling, full, uni100], where: data=online_retail split=to_rs}
  - {order: [sampling, full, uni100], where: data=yoochoose split=to_rs}
  - {order: [sampling, full, uni100], where: data=lastfm}
  - {order: [split, ro_rs, to_rs], where: data=ml100k sampling=full}
  - {order: [split, ro_rs, to_rs], where: data=movietweetings sampling=full}
  - {order: [split, ro_rs, to_rs], where: data=online_retail sampling=full}
  - {order: [split, ro_rs, to_rs], where: data=yoochoose sampling=full}
