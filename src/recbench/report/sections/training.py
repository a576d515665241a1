"""The sections on how the models were trained: their objective, and the search that tuned them."""

import pandas as pd

from recbench.consistency.analysis import Analysis
from recbench.consistency.studies.objective import best_by_objective, swap_losses
from recbench.consistency.studies.search import compare_searches, parameter_importance
from recbench.phrases import counted, listed
from recbench.report.agreement_charts import heatmaps
from recbench.report.paper_names import LOSSES, heading, label_column, model_name
from recbench.report.section import Finding, Section
from recbench.report.table import Column, Table, from_frame
from recbench.report.text import percent, score, whole
from recbench.report.words import (
    data_named,
    data_place,
    lead_name,
    on_data,
    opened,
    sentences,
    share,
)

_MODEL: Column = ("model", "model", model_name)


def objectives(analysis: Analysis) -> Section | None:
    grid = analysis.grid
    swaps = {
        LOSSES[loss]: swap_losses(grid, analysis.judge, analysis.lead, loss)
        for loss in ("bce", "softmax")
    }
    parts = [_against_bpr(analysis, loss, found) for loss, found in swaps.items() if len(found)]
    if not parts:
        return None
    best = best_by_objective(grid, analysis.references)
    where = [heading(grid, at, grid.varying) if grid.varying else "" for at in best["condition"]]
    columns: list[Column] = [(name, name, str) for name in ("protocol", "objective")]
    families = from_frame(
        "objective-families",
        "The best model of each objective",
        "By mean score, with no test. A model that learns from whole rows samples no negatives.",
        best.assign(protocol=where),
        [*columns, _MODEL, (lead_name(analysis), "score", score)],
    )
    findings = [finding for found, _ in parts for finding in found]
    tables = [*(table for _, table in parts), families]
    return Section("objectives", "Objectives", "", findings, tables=tables)


def _against_bpr(
    analysis: Analysis, loss: str, losses: pd.DataFrame
) -> tuple[list[Finding], Table]:
    lead = lead_name(analysis)
    losses = losses.assign(change=losses["other"] / losses["bpr"].mask(losses["bpr"] == 0) - 1)
    bases = set().union(*losses["bases"])
    columns: list[Column] = [
        ("data", "data", label_column(analysis.grid, "data")),
        _MODEL,
        ("BPR", "bpr", score),
        (loss, "other", score),
        (f"change\nwith {loss}", "change", lambda change: percent(change, "+")),
        ("BPR\nwins" if bases else "BPR\nahead", "bpr_wins", whole),
        (f"{loss}\nwins" if bases else f"{loss}\nahead", "other_wins", whole),
        *([("equivalent", "equivalent", whole)] if bases else []),
        ("cannot\nbe told" if bases else "tied", "untold", whole),
    ]
    caption = f"Mean {lead}, and the number of protocols by mean score. Nothing was tested."
    if bases:
        caption = (
            f"Mean {lead}, and the number of protocols with each verdict, each at the 5% level. "
            f"Equivalent means within {share(analysis.margin)}."
        )
    name = "objectives" if loss == "BCE" else f"objectives-{loss}"
    by_data = losses.groupby("data", sort=False)
    findings = [_loss_finding(analysis, loss, data, part, bases) for data, part in by_data]
    return findings, from_frame(name, f"BPR against {loss}", caption, losses, columns)


def _loss_finding(
    analysis: Analysis, loss: str, data: str, losses: pd.DataFrame, bases: set[str]
) -> Finding:
    bpr, other, *rest = losses[["bpr_wins", "other_wins", "untold", "equivalent"]].sum().tolist()
    better, worse = ("significantly better than", "worse") if bases else ("ahead of", "behind")
    total = counted(bpr + other + sum(rest), "comparison")
    headline = opened(data_place(analysis, data), f"BPR is {better} {loss} in {bpr} of {total}")
    headline += f", and {worse} in {other}."
    if bases and not bpr + other:
        neither = f"neither BPR nor {loss} is significantly better, in {total}."
        headline = on_data(analysis, data, neither)
    text = [
        "Each has its own test, with no correction."
        if bases
        else "That is by mean score, with no test."
    ]
    if losses["change"].notna().any():
        most = losses.loc[losses["change"].abs().idxmax()]
        change = percent(most["change"], "+")
        text.append(
            f"The largest observed change is {model_name(most['model'])}'s: {change} with {loss}."
        )
    return Finding("objectives", headline, sentences(*text))


def searches(analysis: Analysis) -> Section:
    parts = [_compared_searches(analysis), _hyperparameters(analysis)]
    findings = [finding for found, _ in parts for finding in found]
    tables = [table for _, made in parts for table in made]
    return Section("searches", "Searches", "", findings, heatmaps(analysis, "search"), tables)


def _compared_searches(analysis: Analysis) -> tuple[list[Finding], list[Table]]:
    grid = analysis.grid
    if "search" not in grid.varying or (compared := compare_searches(grid, analysis.lead)).empty:
        return [], []
    columns: list[Column] = [
        _MODEL,
        ("search", "search", label_column(grid, "search")),
        ("fits", "trials", whole),
        ("validation", "valid", score),
        ("test", "test", score),
        ("fits\nsaved", "fits_saved", percent),
        ("validation\nlost", "valid_lost", percent),
        ("test\nlost", "test_lost", percent),
    ]
    caption = (
        f"Test is {lead_name(analysis)}. What is saved and lost is a share of grid search's, for "
        "the same model, protocol and replicate. A negative loss is a gain. Nothing was tested."
    ) + _averaged(analysis)
    overall = compared.drop(columns="model").groupby("search", sort=False).mean().reset_index()
    by_model = compared.sort_values("model", kind="stable")
    tables = [
        from_frame("searches", "The searches, averaged over the models", caption, overall, columns),
        from_frame("searches-by-model", "The searches, per model", caption, by_model, columns),
    ]
    cheaper = overall[~overall["search"].str.match(r"grid(\[|$)")].dropna(subset="test_lost")
    trades = [_trade(*row) for row in cheaper[["search", "fits_saved", "test_lost"]].to_numpy()]
    text = " ".join(trades) + " That is as observed, with no test." + _averaged(analysis)
    return [Finding("searches", "Against grid search:", text)] if trades else [], tables


def _hyperparameters(analysis: Analysis) -> tuple[list[Finding], list[Table]]:
    if (importance := parameter_importance(analysis.grid)).empty:
        return [], []
    columns: list[Column] = [
        _MODEL,
        ("hyperparameter", "parameter", str),
        ("variance\nexplained", "variance", percent),
        ("lost at its\nworst value", "worst_loss", percent),
    ]
    caption = (
        "From the validation scores of grid search's finished trials: the share of their variance "
        "that the hyperparameter explains alone, and the share of the best score that is lost at "
        "its worst value, with the others still tuned."
    ) + _averaged(analysis)
    title = "How much each hyperparameter matters"
    first = importance.drop_duplicates("model").groupby("parameter", sort=False)["model"]
    text = "; ".join(
        f"{name} for {listed(list(map(model_name, models)))}" for name, models in first
    )
    finding = Finding(
        "searches", "The hyperparameter that explains most:", f"{text}.{_averaged(analysis)}"
    )
    return [finding], [from_frame("hyperparameters", title, caption, importance, columns)]


def _averaged(analysis: Analysis) -> str:
    sets = list(analysis.data_sets)
    return f" These are means over {data_named(analysis, sets)}." if len(sets) > 1 else ""


def _trade(search: str, saved: float, lost: float) -> str:
    quality = f"{'loses' if lost >= 0 else 'gains'} {percent(abs(lost))} of the test score"
    if percent(lost) == percent(0):
        quality = "keeps the test score"
    fits = f"saves {percent(saved)} of the fits and " if saved >= 0 else ""
    return f"search={search} {fits}{quality}."
