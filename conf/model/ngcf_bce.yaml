defaults:
  - ngcf
  - _self_

loss: bce
