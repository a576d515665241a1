_target_: recbench.models.recentpop.RecentPop
share: auto
auto:
  share: min(0.5, max(0.05, 1000 / rows))
space:
  share: [0.01, 0.03, 0.1, 0.3, 1.0]
traits:
  title: RecentPop
  reads_histories: true
  needs_time: true
  ranges:
    share: part
