_target_: tail.tail_share
name: TailShare
higher_is_better: true
below: 20
