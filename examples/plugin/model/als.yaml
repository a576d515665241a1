# ALS from the implicit library, as it is. It needs: pip install implicit
_target_: implicit.als.AlternatingLeastSquares
name: ALS
factors: 32
regularization: 10.0
space:
  regularization: [1.0, 10.0, 100.0]
