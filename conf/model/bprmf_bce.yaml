defaults:
  - bprmf
  - _self_

loss: bce
