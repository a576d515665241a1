"""Sensitivity and ablation: a curve or a heat map, and the variants against the full model."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.grid import mean_where, spread
from recbench.consistency.sensitivity import Variants, find_variants
from recbench.consistency.stats.significance import (
    EQUIVALENT,
    HOLDS,
    REVERSED,
    UNDECIDED,
    UNEQUAL,
    verdicts_of,
)
from recbench.phrases import printable
from recbench.report.paper_names import metric_name, model_name
from recbench.report.render.canvas import Chart, panel, series_style
from recbench.report.section import Section
from recbench.report.table import Cell, Table
from recbench.report.text import ABSENT, deviation, gain, score
from recbench.report.words import placed, rests_on, sentences, share

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VERDICTS = {
    HOLDS: "better",
    REVERSED: "worse",
    EQUIVALENT: EQUIVALENT,
    UNDECIDED: UNDECIDED,
    UNEQUAL: UNEQUAL,
}


def sensitivity(analysis: Analysis) -> Section:
    charts, tables = [], []
    grid = analysis.grid
    found = [one for c in analysis.references for one in find_variants(grid, c, analysis.focus)]
    for number, variants in enumerate(found, 1):
        suffix = f"-{number}" * (number > 1)
        subject = model_name(variants.model) + placed(analysis, variants.condition)
        tables.append(_table(analysis, variants, f"ablation{suffix}", subject))
        if len(variants.keys) <= 2:
            draw = partial(
                _curve if len(variants.keys) == 1 else _heat_map,
                variants,
                metric_name(analysis.lead, grid.traits),
            )
            seeds = (~np.isnan(variants.test)).sum(axis=1).max()
            what = (
                "mean and standard deviation over the replicates" if seeds > 1 else "one replicate"
            )
            caption = f"{subject}, by {' and '.join(variants.keys)}: {what}."
            charts.append(Chart(f"sensitivity{suffix}", caption, draw))
    return Section(
        "sensitivity", "Sensitivity", charts=charts, tables=tables, folded=len(found) > 2
    )


def _table(analysis: Analysis, variants: Variants, name: str, subject: str) -> Table:
    full = variants.full
    others = [at for at in _in_order(variants) if at != full]
    models = np.array([analysis.grid.models.index(name) for name in variants.names])
    gaps = analysis.gaps[variants.condition].take(models, models[full])
    verdicts, rows = verdicts_of(gaps, analysis.margin), []
    for at in [full, *others]:
        change, verdict = ABSENT, "the full model"
        if at != full:
            verdict, base = _VERDICTS.get(verdicts[at], "not tested"), gaps.rival_score[at]
            change = gain(gaps.score[at] / base - 1) if base else ABSENT
        scores = [_summary(side[at]) for side in (variants.valid, variants.test)]
        values = [Cell(_text(value)) for value in variants.values[at]]
        rows.append([*values, *scores, Cell(change), Cell(verdict)])
    lead, monitor = metric_name(analysis.lead, analysis.grid.traits), metric_name(variants.monitor)
    header = [*variants.keys, f"validation\n{monitor}", f"test\n{lead}", "change", "verdict"]
    bases = gaps.bases(gaps.tested & (np.arange(len(models)) != full))
    caption = sentences(
        f"The full model is {variants.why_full}. Scores are means, with their standard deviation "
        "where there are several replicates.",
        f"Each verdict is at the 5% level. Equivalent means within {share(analysis.margin)}."
        if bases
        else "",
        rests_on(bases),
    )
    words = [*range(len(variants.keys)), len(header) - 1]
    return Table(name, f"Variants of {subject}", caption, header, rows, words)


def _summary(scores: np.ndarray) -> Cell:
    return Cell(score(float(_means(scores))), spread=deviation(float(spread(scores))))


def _means(scores: np.ndarray) -> np.ndarray:
    return mean_where(scores, ~np.isnan(scores))


def _text(value: Any) -> str:
    return printable(f"{value:g}" if isinstance(value, float) else str(value))


def _sort_key(value: Any) -> tuple[float, str]:
    try:
        return float(value), ""
    except (TypeError, ValueError):
        return np.inf, str(value)


def _in_order(variants: Variants) -> list[int]:
    keys = [list(map(_sort_key, values)) for values in variants.values]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _sides(variants: Variants, lead: str) -> dict[str, np.ndarray]:
    sides = {
        f"validation {metric_name(variants.monitor)}": variants.valid,
        f"test {lead}": variants.test,
    }
    return {name: scores for name, scores in sides.items() if not np.isnan(scores).all()}


def _curve(variants: Variants, lead: str, figure: "Figure") -> None:
    """The values stand at equal distances, which suits a grid on any scale."""
    axes, order = panel(figure, 2.8, 1.7), _in_order(variants)
    places = np.arange(len(order))
    for index, (label, scores) in enumerate(_sides(variants, lead).items()):
        means, deviations, style = _means(scores[order]), spread(scores[order]), series_style(index)
        axes.plot(places, means, label=label, **style)
        axes.fill_between(
            places, means - deviations, means + deviations, color=style["color"], alpha=0.2, lw=0
        )
    ticks = [_text(variants.values[at][0]) for at in order]
    axes.set_xticks(places, ticks, rotation=45 * (sum(map(len, ticks)) > 36))
    axes.set_xlabel(printable(variants.keys[0]))
    axes.grid(axis="y")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def _heat_map(variants: Variants, lead: str, figure: "Figure") -> None:
    levels = [
        list(dict.fromkeys(map(_text, sorted(values, key=_sort_key))))
        for values in zip(*variants.values, strict=True)
    ]
    across = int(len(levels[1]) < len(levels[0]))  # the shorter side, to fit a column's width
    xs, ys = levels[across], levels[1 - across]
    for index, (title, scores) in enumerate(_sides(variants, lead).items()):
        axes = panel(figure, 0.6 * len(xs), 0.33 * len(ys), top=index * (0.33 * len(ys) + 0.7))
        cells = np.full((len(ys), len(xs)), np.nan)
        for values, own in zip(variants.values, scores, strict=True):
            x, y = xs.index(_text(values[across])), ys.index(_text(values[1 - across]))
            cells[y, x], summary = _means(own), _summary(own)
            text = summary.text + f"\n\N{PLUS-MINUS SIGN}{summary.spread}" * bool(summary.spread)
            axes.text(x, y, text, ha="center", va="center", fontsize=7)
        low, high = np.nanmin(cells), np.nanmax(cells)
        # Only the pale half of the scale, so that black text stays legible.
        axes.imshow(cells, cmap="Blues", vmin=low, vmax=2 * high - low + 1e-12, aspect="auto")
        axes.set_xticks(range(len(xs)), xs)
        axes.set_yticks(range(len(ys)), ys)
        keys = [printable(key) for key in variants.keys]
        axes.set(title=title, xlabel=keys[across], ylabel=keys[1 - across])
