defaults:
  - fism
  - _self_

loss: bpr
