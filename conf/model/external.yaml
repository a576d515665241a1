# Lists or scores from any other tool, judged like a built-in model. See docs/own-model.md.
_target_: external
name: external
path: ???
algorithm: null  # whose lists to judge, where the file holds those of several
columns:  # by name or position; null finds the column by its header
  user: null
  item: null
  score: null
  rank: null
  algorithm: null
