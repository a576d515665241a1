# The names that the manual shows, which test_surface.py holds this version to.
exports:
  recbench: RecbenchError Run compare load_runs run load_model make_report sweep
  recbench.models: ClosedFormModel FactorModel Histories Interactions ItemTable PairwiseModel
    RowwiseModel UserTable GradientModel GraphModel SequenceModel MaskedSequenceModel

signatures:
  run: (interactions, model='lightgcn', *, filter=None, split=None, sampling=None, search=None,
    seed=None, cutoffs=None, features=None, name='dataframe', settings=None, config_dir=None, out=None)
  sweep: (interactions, models, *, split=None, seed=None, metrics=None, settings=None, out=None)
  load_runs: (sources)
  compare: (runs, metrics=None)
  load_model: (folder, config_dir=None)
  make_report: (sources, *, claims=(), focus=None, metrics=(), where=(), margin=None,
    published=None, out=None)
  models.ClosedFormModel: (train)
  models.ClosedFormModel.solve: (self)
  models.ClosedFormModel.score: (self, users)
  models.PairwiseModel: (train, *, lr, batch_size, reg, loss='bpr')
  models.PairwiseModel.forward: (self, users, items)
  models.PairwiseModel.score: (self, users)
  models.PairwiseModel.penalty: (self, users, items)
  models.PairwiseModel.sample_negatives: (self, users, positives)
  models.FactorModel: (train, *, lr, batch_size, reg, loss='bpr')
  models.FactorModel.factors: (self)
  models.GraphModel: (train, *, dim, **training)
  models.SequenceModel: (train, *, dim, max_length, loss='ce', **training)
  models.SequenceModel.encode: (self, items)
  models.MaskedSequenceModel: (train, *, dim, max_length, mask, **training)
  models.MaskedSequenceModel.encode: (self, items, lengths)
  models.ClosedFormModel.score_histories: (self, histories)
  models.GradientModel: (train, *, lr, batch_size)
  models.RowwiseModel: (train, *, lr, batch_size)
  models.RowwiseModel.row_loss: (self, batch)
  models.RowwiseModel.score: (self, users)
  models.Interactions.histories: (self, users)
  models.Histories.sum: (self, table, weights)
  models.Histories.pick: (self, scores)
  models.UserTable: (train, dim, std=0.01)
  models.UserTable.forward: (self, indices)
  models.ItemTable: (train, dim, std=0.01)
  models.ItemTable.forward: (self, indices)

bases:
  RecbenchError: builtins:Exception
  models.ClosedFormModel: pytorch_lightning:LightningModule
  models.PairwiseModel: pytorch_lightning:LightningModule
  models.RowwiseModel: pytorch_lightning:LightningModule
  models.FactorModel: recbench.models:PairwiseModel

abstract methods:
  ClosedFormModel: score solve
  PairwiseModel: forward
  FactorModel: factors
  RowwiseModel: row_loss score
  GraphModel: encode
  SequenceModel: encode
  MaskedSequenceModel: encode
  GradientModel: batches n_batches score

attributes:
  Run: metrics result users history trials
  ClosedFormModel: interactions
  Interactions: n_users n_items users items user_counts item_counts edge_index has counts
    timestamps user_ids item_ids item_features
  Histories: users items rows starts counts times
  UserTable: weight
  ItemTable: weight

groups:
  data:
    ? amazon_electronics amazon_games amazon_movies amazon_toys amazon_toys_5core demo lastfm
      ml100k ml10m ml1m ml20m netflix yelp
    : source name path min_rating min_timestamp
    file presplit: source name path min_rating min_timestamp columns.user columns.item columns.rating
      columns.timestamp format separator header skip_rows quoting encoding decimal date_format
      sheet member
    ? amazon_beauty_5core citeulike movietweetings online_retail yoochoose
    : source name path min_rating min_timestamp max_timestamp
    gowalla yelp2018 amazon_book: source name path min_rating min_timestamp max_timestamp
    file: max_timestamp events incomplete columns.event repeats features.path features.item
      features.tags features.numbers features.text features.encoder features.dim
    presplit file: ids parts columns.part
    presplit: files.train files.valid files.test files.valid_in files.test_in
  filter:
    core10 core5 none: name min_user min_item rows
  split:
    given: name seed valid_ratio
    gt_rs ro_rs to_rs: name seed valid_ratio test_ratio
    kfold: name seed folds fold
    ro_ls to_ls: name seed
    windows: name seed valid_ratio test_ratio windows window
    gt_rs: valid_from test_from
    gt_rs windows: target new_users
    heldout_users: valid_ratio test_ratio fold_in
    cold_items: valid_ratio test_ratio
    given gt_rs to_ls to_rs windows: ties
  sampling:
    full pop100 pop1000 pop200 pop500 uni100 uni1000 uni200 uni500: name distribution negatives
      per correction seed
  model:
    bprmf bprmf_bce svdpp svdpp_bpr: dim loss lr reg batch_size
    cdae: dim dropout lr reg batch_size
    ease: reg
    enmf: dim negative_weight dropout lr batch_size
    external: name path columns.user columns.item columns.score columns.rank algorithm
      columns.algorithm
    fism fism_bpr: dim alpha loss lr reg batch_size
    ials: dim reg negative_weight sweeps
    itemknn: k shrink
    lightgcn lightgcn_bce: dim layers loss lr reg batch_size
    multivae: dim hidden_dim dropout kl_weight anneal_steps lr batch_size
    nais: dim attention_dim beta loss lr reg layer_reg batch_size
    ncf ncf_bpr: dim mlp loss lr reg layer_reg batch_size
    ngcf ngcf_bce: dim layers dropout loss lr reg batch_size
    pop random: ''
    rp3beta: k alpha beta
    lightgcn: draw negatives
    ngcf: init negatives
    bprmf_softmax: dim loss negatives lr reg batch_size
    gfcf: dim weight
    sr: steps
    recentpop: share
    personalpop: ''
    bert4rec: dim layers heads max_length mask dropout lr batch_size
    userknn contentknn: k
    slim: reg l1 k steps
    chebycf: dim order flatness alpha beta
    cease: reg feature_weight
    gru4rec: dim hidden_dim layers max_length dropout loss negatives lr batch_size
    sasrec sasrec_bce: dim layers heads max_length dropout loss negatives lr batch_size
    xsimgcl: dim layers contrast_layer contrast_weight noise temperature loss lr reg batch_size
  search:
    grid: name trials
    tpe: name trials prune
    none: name
    sequential: name trials patience
  logger:
    none: name
    wandb: name project entity mode group tags upload_users upload_text
  study:
    filtering grid metrics objective quick sampling search splitting: ''
    drift modern published refit targets ties users cold paper: ''
  hydra/launcher:
    basic: ''
    parallel: n_jobs workers_per_gpu
    slurm: workers_per_gpu partition account qos constraint gpus_per_node gres cpus_per_task mem_gb timeout_min
      max_num_timeout array_parallelism setup additional_parameters

settings:
- seed=1
- cutoffs=[5]
- cache=false
- tuned=false
- refit=true
- save=all
- settle.claim=a>b
- settle.margin=0.1
- settle.max_seeds=5
- trainer.monitor=recall@20
- model.name=mine
- model.space.lr=[0.1,0.2]
- trainer.max_epochs=2
- trainer.patience=2
- trainer.replay=auto,false
- trainer.valid_every=5
- trainer.valid_users=null
- trainer.accelerator=cpu
- trainer.checkpoint_seconds=1
- hydra.run.dir=a
- hydra.sweep.dir=b
- hydra.mode=MULTIRUN
- metrics=[ndcg]

flags:
  recbench: -h --help -m --multirun -cd --config-dir -c --cfg -p --package --resolve --version
  recbench.consistency: -h --help --out --metric --where --claim --focus --wandb
    --margin --published --lower-is-better --higher-is-better --ignore
  recbench.recommend: -h --help --k --users --out -cd --config-dir
  recbench.check: -h --help -cd --config-dir
  recbench.export: -h --help -cd --config-dir
  recbench.inspect: -h --help -cd --config-dir
  recbench.tuned: -h --help --out --note --force
