# A shop's invoice lines (UCI Online Retail).
source: online_retail
name: null
path: null
min_rating: 1 # of the quantity, which is negative in a return
min_timestamp: null
max_timestamp: null
repeats: first
incomplete: drop # a quarter of the rows name no customer
