defaults:
  - sasrec
  - _self_

loss: bce
