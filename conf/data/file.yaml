# Your own log: data=file data.path=clicks.csv
source: file
name: null # what results call the data; by default the file's name
path: null # the file, or a folder of its shards
min_rating: null # keep rows rated this or higher
min_timestamp: null # keep rows from this time on: a date, or a number in the column's unit
max_timestamp: null # keep rows up to and including this time, or this whole day
repeats: first # keep lets a pair have a row for each of its times
events: null # keep rows of these events, as in [click,purchase], or all
incomplete: refuse # drop leaves out rows with no user, item or time
ids: checked # as_written takes any text for an id

# The rest is worked out from the file. A run that cannot tell names the key to set.
columns:
  user: null # a name, or a position from 0
  item: null # likewise
  rating: null # likewise, or none
  timestamp: null # likewise, or none; row_order if the rows are in time order
  event: null # likewise, or none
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

# A table of items. Any data set may have one.
features:
  path: null # a table with a row for each item
  item: null # its column of ids: a name, or a position from 0
  tags: null # columns of categories
  numbers: null # columns of numbers or of vectors
  text: null # columns of free text
  encoder: null # a sentence-transformers model's name or folder; null means TF-IDF
  dim: 256 # what TF-IDF is reduced to
