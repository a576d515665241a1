"""What the runs say about one kind of choice each: metrics, sampling, splits and so on."""
