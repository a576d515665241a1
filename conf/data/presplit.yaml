# Your own split: data.path is a folder with train, valid and test files.
defaults:
  - override /filter@_global_.filter: none
  - override /split@_global_.split: given

source: presplit
name: null # in results; by default the folder's name
path: null
files: # in that folder; by default found by their names
  train: null
  valid: null
  test: null
  valid_in: null # the histories of new users, beside their targets
  test_in: null
min_rating: null # keep rows rated this or higher
min_timestamp: null # keep rows from this time on: a date, or a number in the column's unit
max_timestamp: null # keep rows up to and including this time, or this whole day
repeats: first # keep lets a pair have a row for each of its times
events: null # keep rows of these events, as in [click,purchase], or all
incomplete: refuse # or drop: rows with no user, item or time
ids: checked # as_written takes any text for an id

# The rest is worked out from the file. A run that cannot tell names the key to set.
columns: # a name, or a position from 0
  user: null
  item: null
  rating: null # or none
  timestamp: null # or none, or row_order
  event: null # or none
  part: null # a column that holds the split, or none
parts: null # that column's values for train, validation and test, as in [0,1,2]
format: null # table, list_cells, lists, counted, matrix, netflix, json, baskets, parquet, xlsx
separator: null # comma, semicolon, tab, pipe, space, or the characters themselves
header: null # true, false
skip_rows: null # lines above the table
quoting: null # double, backslash, none
encoding: null # such as cp1251
decimal: null # point, comma
date_format: null # day_first, month_first, or a strptime pattern
sheet: null # of a workbook
member: null # of a zip archive
