defaults:
  - bprmf
  - _self_

loss: softmax
negatives: 256
