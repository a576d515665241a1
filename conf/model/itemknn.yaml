_target_: recbench.models.itemknn.ItemKNN
k: 100
shrink: 0
space:
  k: [25, 50, 100, 200, 400, 1000]
  shrink: [0, 10, 50, 200]
