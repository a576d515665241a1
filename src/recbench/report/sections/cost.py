"""What the models cost: accuracy against training time, and the searches behind their settings."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import mean
from typing import TYPE_CHECKING, Any

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.fits import training_seconds
from recbench.consistency.load.row import Row
from recbench.phrases import listed
from recbench.report.labels import short_labels
from recbench.report.paper_names import data_name, model_name
from recbench.report.render.canvas import Chart, panel, series_style
from recbench.report.section import Section
from recbench.report.table import Cell, Table
from recbench.report.text import ABSENT, span
from recbench.report.words import lead_name, placed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 16


def cost(analysis: Analysis) -> Section:
    grid, charts, rows = analysis.grid, [], []
    for number, condition in enumerate(analysis.references, 1):
        runs = {
            model: [grid.rows[at] for at in places if at >= 0 and grid.rows[at].ok]
            for model in analysis.order
            for places in [grid.row_at[grid.protocol_of(condition), model]]
        }
        data = data_name(grid.labels_at("data")[condition])
        for model, own in sorted(runs.items()):
            name = model_name(grid.models[model])
            rows += [[Cell(text) for text in (data, name, *row)] for row in _searched(own)]
        points = {
            grid.models[model]: (mean(seconds), grid.means[condition, model])
            for model, own in runs.items()
            if (seconds := list(filter(None, map(training_seconds, own))))
        }
        if len(points) > 1:
            devices = {row.record.provenance.device for own in runs.values() for row in own}
            caption = (
                f"Mean {lead_name(analysis)} against the time to fit the tested model, validation "
                f"included, on {listed(sorted(filter(None, devices))) or 'an unknown device'}"
                f"{placed(analysis, condition)}"
                f"{f', for the best {_MOST_POINTS} models' * (len(points) > _MOST_POINTS)}. A "
                "search's other trials are not counted. Jobs on one machine slow each other."
            )
            draw = partial(
                _draw,
                dict(list(points.items())[:_MOST_POINTS]),
                lead_name(analysis),
            )
            charts.append(Chart("cost" + f"-{number}" * (number > 1), caption, draw))
    header = ["data", "model", "search", "trials", "hyperparameter", "space", "chosen"]
    caption = (
        "Values were chosen on validation. Where replicates chose differently, the commonest "
        "stand first. A search marked beforehand was made once, and all replicates use its winner. "
        "One marked elsewhere was made under another protocol or loss. A dash stands for a space "
        "that its tuned file does not record."
    )
    if any("outermost" in row[-1].text for row in rows):
        caption += " Outermost counts the replicates in which no value beyond the winner was tried."
    if any(row[2].text.startswith("race") for row in rows):
        caption += " A race may choose a value between those of its space, or beyond them."
    title = "Search spaces, budgets and chosen values"
    table = Table("search-spaces", title, caption, header, rows, (0, 1, 2, 4, 5, 6))
    return Section("cost", "Cost and settings", charts=charts, tables=[table])


def _searched(runs: list[Row]) -> Iterator[tuple[str, ...]]:
    """For each hyperparameter that was searched: the method, trials, key, space and winners."""
    by_method = defaultdict(list)
    for record in (run.record for run in runs):
        if record.fit.search:
            by_method[str(record.protocol.search.name)].append(record.fit)
        elif record.fit.tuned_by:
            when = "elsewhere" if record.fit.tuning == "transferred" else "beforehand"
            by_method[f"{record.fit.tuned_by.search}, {when}"].append(record.fit)
    for method, fits in by_method.items():
        searches = [search for fit in fits if (search := fit.search or fit.tuned_by)]
        counts = [search.trials for search in searches]
        trials = span(str(min(counts)), str(max(counts)))
        for key in dict.fromkeys(key for search in searches for key in search.space):
            chosen = [fit.params.get(key) for fit in fits]
            winners = listed([text for text, _ in Counter(map(_text, chosen)).most_common()], 3)
            if edges := sum(key in fit.search.edges for fit in fits if fit.search):
                winners += f" (outermost in {edges} of {len(fits)})"
            ranges = [search.space.get(key) or [] for search in searches]
            yield method, trials, key, _range(method, ranges, chosen), winners


def _range(method: str, ranges: list[list[Any]], chosen: list[Any]) -> str:
    """A range that follows the data differs between replicates, and then its ends are shown."""
    values = [value for one in ranges for value in one]
    varies = any(one != ranges[0] for one in ranges)
    drawn = method.startswith("tpe") and _are_decimals([*values, *chosen])
    text = ", ".join(dict.fromkeys(map(_text, values))) or ABSENT
    if values and (drawn or (varies and set(map(type, values)) <= {int, float})):
        text = f"{_text(min(values))} to {_text(max(values))}"
    return f"{text}, by replicate" if varies else text


def _are_decimals(values: list[Any]) -> bool:
    """Whether TPE drew from between the listed values, and not from among them."""
    kinds = set(map(type, values))
    return float in kinds and kinds <= {int, float} and len(set(values)) > 1


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _draw(points: dict[str, tuple[float, float]], lead: str, figure: "Figure") -> None:
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    axes = panel(figure, 2.6, 1.8)
    for index, (seconds, value) in enumerate(points.values()):
        (point,) = axes.plot(seconds, value, **series_style(index))
        point.set_linestyle("")
    axes.set(xscale="log", xlabel="seconds to fit", ylabel=lead)
    decades = np.ptp(np.log10([seconds for seconds, _ in points.values()]))
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if decades > 2 else (1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid()
    labels = short_labels([model_name(name) for name in points])
    columns = max(1, min(3, 36 // max(map(len, labels))))
    axes.legend(axes.lines, labels, loc="upper center", bbox_to_anchor=(0.45, -0.25), ncols=columns)
