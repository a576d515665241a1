import pytest
from matplotlib.figure import Figure

from recbench.report.agreement_charts import sampling_charts
from tests.consistency.synthetic import analyse, board


@pytest.mark.parametrize("errors", [(8, 0.17), (2.9, 0.09), (9, 0.011), (0.5, 0.2), (5, 0.0001)])
def test_the_error_axis_has_enough_ticks_to_be_read(errors):
    scores = [0.01, 0.02, 0.03]
    records = board(scores)
    for scheme, error in zip(["uni100", "uni1000"], errors, strict=True):
        records += board([score * (1 + error) for score in scores], sampling=scheme)
    (chart,) = sampling_charts(analyse(records))
    chart.draw(figure := Figure(figsize=(1, 1)))
    (plot,) = [plot for plot in figure.axes if plot.get_title() == "error of the score"]
    low, high = plot.get_ylim()
    assert 3 <= sum(low <= tick <= high for tick in plot.get_yticks()) <= 8
