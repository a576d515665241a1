name: tpe
trials: 20
