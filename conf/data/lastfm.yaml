# Last.FM listening counts (HetRec 2011). It has no timestamps.
defaults:
  - override /split@_global_.split: ro_rs

source: lastfm
name: null
path: null
min_rating: null
min_timestamp: null
