"""Which conclusions about top-N recommenders survive a change of evaluation protocol?"""
