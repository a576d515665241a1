import pytest
from matplotlib.figure import Figure

from recbench.consistency.studies.sampling import sampled_against_full
from recbench.report.agreement_charts import sampling_charts
from recbench.report.labels import short_labels
from recbench.report.rank_charts import rank_charts
from tests.consistency.synthetic import analyse, board


@pytest.mark.parametrize("errors", [(8, 0.17), (2.9, 0.09), (9, 0.011), (0.5, 0.2), (5, 0.0001)])
def test_the_error_axis_has_enough_ticks_to_be_read(errors):
    scores = [0.01, 0.02, 0.03]
    records = board(scores)
    for scheme, error in zip(["uni100", "uni1000"], errors, strict=True):
        records += board([score * (1 + error) for score in scores], sampling=scheme)
    analysis = analyse(records)
    (chart,) = sampling_charts(
        analysis, sampled_against_full(analysis.grid, analysis.effects.pairs)
    )
    chart.draw(figure := Figure(figsize=(1, 1)))
    (plot,) = [plot for plot in figure.axes if plot.get_title() == "error of the score"]
    low, high = plot.get_ylim()
    assert 3 <= sum(low <= tick <= high for tick in plot.get_yticks()) <= 8


def test_long_variants_keep_labels_that_tell_them_apart():
    names = [
        f"lightgcn[batch_size=2048,dim={dim},layers={layers},lr=0.001,reg=0.0001]"
        for dim in (64, 128)
        for layers in (1, 2, 3)
    ]
    labels = short_labels(names)
    assert labels[0] == "lightgcn[dim=64,layers=1,\N{HORIZONTAL ELLIPSIS}]"
    assert len(set(labels)) == 6


def test_names_that_differ_only_in_the_middle_are_not_cut():
    names = [f"{'a' * 30}{digit}{'z' * 30}" for digit in "12"]
    assert short_labels(names) == names


def test_each_data_set_gets_a_rank_chart_with_all_of_its_protocols():
    schemes = [f"uni{count}00" for count in range(1, 18)]
    records = [r for d in "xy" for s in schemes for r in board([1, 2], data=d, sampling=s)]
    charts = [chart for chart in rank_charts(analyse(records)) if chart.name.startswith("ranks")]
    assert [chart.caption.split()[-1] for chart in charts] == ["data=x.", "data=y."]
    for chart in charts:
        chart.draw(figure := Figure(figsize=(1, 1)))
        assert set(schemes) <= {text.get_text() for text in figure.axes[0].texts}
