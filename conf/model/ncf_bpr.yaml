defaults:
  - ncf
  - _self_

loss: bpr
