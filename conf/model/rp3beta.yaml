_target_: recbench.models.rp3beta.RP3Beta
k: 200
alpha: 0.75
beta: 0.5
space:
  k: [50, 100, 200, 400, 1000]
  alpha: [0.25, 0.5, 0.75, 1.0, 1.25]
  beta: [0.0, 0.2, 0.4, 0.6, 0.8]
