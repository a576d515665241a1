import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import ttest_1samp

from recbench.consistency.studies.sampling import sampled_against_full
from recbench.report.agreement_charts import sampling_charts
from recbench.report.labels import short_labels
from recbench.report.rank_charts import rank_charts
from recbench.report.score_chart import score_chart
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
    assert [chart.caption.split()[-1] for chart in charts] == ["x.", "y."]
    for chart in charts:
        chart.draw(figure := Figure(figsize=(1, 1)))
        texts = {text.get_text() for text in figure.axes[0].texts}
        assert {f"{count}00 uniform negatives" for count in range(1, 18)} <= texts


def test_a_model_with_no_score_on_one_side_is_left_out_there():
    records = board({"a": 3, "b": 2, "c": 1}, split="x") + board({"b": 1, "c": 2}, split="y")
    (chart,) = rank_charts(analyse(records))
    chart.draw(figure := Figure(figsize=(1, 1)))
    names = [text.get_text() for text in figure.axes[0].texts if "  " in text.get_text()]
    assert names == ["a  1", "b  2", "c  3", "1  c", "2  b"]


def test_the_first_picture_has_each_score_with_its_interval():
    scores = np.random.default_rng(0).normal([[0.3], [0.2]], 0.01, (2, 4))
    records = [r for seed in range(4) for r in board(scores[:, seed], seed=seed)]
    score_chart(analyse(records)).draw(figure := Figure(figsize=(1, 1)))
    lines = figure.axes[0].lines
    for own, bar, dot in zip(scores, lines[::2], lines[1::2], strict=True):
        assert list(bar.get_xdata()) == pytest.approx(ttest_1samp(own, 0).confidence_interval())
        assert dot.get_xdata() == pytest.approx(own.mean())
    assert [dot.get_markerfacecolor() == "white" for dot in lines[1::2]] == [False, True]
