_target_: recbench.models.ease.EASE
reg: 250.0
space:
  reg: [10.0, 30.0, 100.0, 250.0, 500.0, 1000.0, 3000.0]
