defaults:
  - lightgcn
  - _self_

loss: bce
