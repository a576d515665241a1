defaults:
  - svdpp
  - _self_

loss: bpr
