# CML for a large catalogue. A step updates whole tables, so the batches grow with them.
defaults: [cml, _self_]
batch_size: auto
auto:
  batch_size: round(max(4096, min(rows / 16, (users + items) / 4)))
