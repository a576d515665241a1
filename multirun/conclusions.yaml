# The paper's conclusions, each as a figure of one data set and a bound on its mean over data sets.
# The figure is the mean of a `measure` over the questions in `of`, less that over those in `less`.
# A question is named as in questions.yaml. The measure is the SRC unless it is given:
#   or@3    the share of the best three models that both sides have
#   top     how far that share, with 0 for chance, lies above the SRC
#   gap     a score under A less that under B, as a mean over the models
#   gain    that gap as a share of the score under B, as a geometric mean
#   spread  the highest SRC of any data set less the lowest
# `study` is the suite unless it is given, and `figure` says in words what is measured.
sampling:
  - says: Uniform negatives come closer to full ranking than popular ones.
    figure: SRC of `uni100` with `full`, less that of `pop100`
    of: [uni100]
    less: [pop100]
    above: 0
  - says: More uniform negatives come closer.
    figure: SRC of `uni1000`, less that of `uni100`
    of: [uni1000]
    less: [uni100]
    above: 0
  - says: The amendment helps little.
    figure: what `correction=rank` adds to the SRC of `uni100`
    of: [amended]
    less: [uni100]
    below: 0.1
  - says: Sampling hardly changes which models are the best few.
    figure: OR@3 of `uni100`
    measure: or@3
    of: [uni100]
    above: 0.8
splitting:
  - says: The ordering matters more than the cut.
    figure: SRC between cuts, less that between orderings
    of: [cut_ro, cut_to]
    less: [order_rs, order_ls]
    above: 0
  - says: A temporal ordering gives more invalid recommendations.
    figure: Invalid@10 under `to_rs`, less that under `ro_rs`
    measure: gap
    of: [invalid]
    above: 0
metrics:
  - says: NDCG, MRR and MAP order models alike.
    figure: SRC of the other two with NDCG
    of: [mrr, map]
    above: 0.9
  - says: Hit and Precision order models alike.
    figure: their SRC
    of: [hit]
    above: 0.9
  - says: NDCG@10 and NDCG@100 order models alike.
    figure: their SRC
    of: [deep]
    above: 0.9
  - says: Recall stands apart from NDCG, MRR and MAP.
    figure: the first row's SRC, less Recall's with NDCG
    of: [mrr, map]
    less: [recall]
    above: 0
  - says: AUC stands apart.
    figure: the first row's SRC, less AUC's with NDCG
    of: [mrr, map]
    less: [auc]
    above: 0
  - says: Novelty stands apart.
    figure: the first row's SRC, less Novelty's with NDCG
    of: [mrr, map]
    less: [novelty]
    above: 0
  - says: Coverage stands apart.
    figure: the first row's SRC, less Coverage's with NDCG
    of: [mrr, map]
    less: [coverage]
    above: 0
  - says: Metrics agree more on the best few models than on the whole order.
    figure: OR@3, scaled to 0 at chance, less the SRC
    measure: top
    of: [mrr, map, recall, auc, novelty, coverage]
    above: 0
filtering:
  - says: A filter's effect depends on the data set.
    figure: the range of the SRC between 5-core and 10-core
    study: filtering
    measure: spread
    of: [core10]
    above: 0
search:
  - says: Sequential search loses little against the grid.
    figure: its gain in NDCG@10
    study: search
    measure: gain
    of: [sequential]
    above: -0.02
