import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbench
from recbench.commands.run import main
from tests.execution.lab import synthetic_log


@pytest.fixture(autouse=True)
def _working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_public_names():
    functions = ["compare", "load_model", "load_runs", "make_report", "run", "sweep"]
    assert recbench.__all__ == ["RecbenchError", "Run", *functions]
    assert all(callable(getattr(recbench, name)) for name in recbench.__all__)
    assert not hasattr(recbench, "make_plan")


def test_a_dataframe_gives_the_command_lines_numbers(capfd):
    log = synthetic_log().rename(columns={"user": "who, really"})
    settings = {"data.columns.user": "who, really", "trainer.max_epochs": 30, "cache": False}
    settings |= {"model.lr": np.float64(1e-2), "trainer.patience": 2}
    finished = recbench.run(log, "bprmf", split="ro_ls", seed=2, cutoffs=(5, 10), settings=settings)
    assert capfd.readouterr() == ("", "")
    assert not list(Path().iterdir())
    assert finished.users["ndcg@5"].mean() == pytest.approx(finished.metrics["ndcg@5"])
    assert len(finished.history) == finished.result["fit"]["epochs"]
    assert repr(finished).startswith("Run(bprmf on dataframe, core5, ro_ls, full: ndcg@5=")

    synthetic_log().to_csv("log.csv", index=False)
    line = "data=file data.path=log.csv model=bprmf split=ro_ls seed=2 cutoffs=[5,10] model.lr=0.01"
    line += " trainer.max_epochs=30 trainer.patience=2 logger=none hydra.run.dir=out"
    assert main(line.split()) == 0
    assert json.loads(Path("out/result.json").read_text())["metrics"] == finished.metrics


def test_runs_load_and_compare_alike_from_memory_and_from_folders():
    runs = [
        recbench.run(synthetic_log(), model, split=split, out=f"runs/{model}-{split}")
        for model in ("ease", "pop", "random")
        for split in ("ro_rs", "to_ls")
    ]
    table = recbench.load_runs("runs")
    scores = table.pivot(index="model", columns="split", values="ndcg@10")
    assert scores.loc["pop", "to_ls"] == runs[3].metrics["ndcg@10"]
    assert sorted(recbench.load_runs(runs)["ndcg@10"]) == sorted(table["ndcg@10"])
    expected = scores["ro_rs"].corr(scores["to_ls"], method="spearman")
    for source in (runs, table, Path("runs")):
        pairs = recbench.compare(source, ["ndcg@10"]).query("axis == 'split'")
        assert list(pairs["src"]) == [pytest.approx(expected)]


def test_a_warning_for_the_user_is_a_python_warning():
    with pytest.warns(UserWarning, match="trainer.max_epochs"):
        recbench.run(synthetic_log(), "bprmf", settings={"trainer.max_epochs": 1})


@pytest.mark.parametrize(
    ("interactions", "options", "message"),
    [
        ("log.csv", {}, "takes a pandas DataFrame"),
        (pd.DataFrame({"user": [], "item": []}), {}, "no rows|empty"),
        (synthetic_log(), {"settings": {"model.lrr": 1}}, "Did you mean model.lr"),
        (synthetic_log(), {"settings": {"study": "quick"}}, "one experiment"),
        (synthetic_log(), {"settings": {"logger": "wandb"}}, "out=FOLDER"),
        (synthetic_log().drop(columns="timestamp"), {}, "ro_rs"),
    ],
)
def test_refusals(interactions, options, message):
    with pytest.raises(recbench.RecbenchError, match=message):
        recbench.run(interactions, **options)


def test_a_run_and_a_report_show_themselves_and_names_stay_text(tmp_path):
    log = synthetic_log()
    runs = [recbench.run(log, "ease", settings={"model.name": "<b>mine"}), recbench.run(log, "pop")]
    assert "&lt;b&gt;mine" in runs[0]._repr_html_()
    assert f"{runs[0].result['groups']['users_low']['ndcg@10']:.4f}" in runs[0]._repr_html_()
    view = recbench.make_report(runs, claims="<b>mine>pop", out="report")
    assert view.tables["claims"][["users", "basis"]].to_numpy().tolist() == [[40, "single fits"]]
    assert "Does <b>mine beat Pop?" in repr(view)
    assert "Main table" in view._repr_html_() and "<b>" not in view._repr_html_()
    assert (tmp_path / "report/tables/main.tex").is_file()
    assert recbench.run(log, "pop").result["fit"]["cached"]


@pytest.mark.filterwarnings("ignore:.*still improving")
@pytest.mark.parametrize("model", ["bprmf", "sasrec"])
def test_rows_after_a_windows_validation_part_leave_the_fit_unchanged(model):
    pairs = np.random.default_rng(0).permutation(40 * 60)

    def run(changed_from):
        """The second window of 1,000 rows validates on rows 700 to 799."""
        users, items = np.divmod(np.r_[pairs[:changed_from], pairs[1000 + changed_from : 2000]], 60)
        log = pd.DataFrame({"user": users, "item": items, "timestamp": np.arange(1000)})
        settings = {"split.window": 1, "trainer.max_epochs": 4, "cache": False}
        found = recbench.run(log, model, split="windows", filter="none", settings=settings)
        return found.history[["loss", "valid"]].dropna().to_numpy().tolist(), found.metrics

    (history, metrics), (same_history, other_metrics) = run(1000), run(800)
    assert history == same_history != run(750)[0]
    assert metrics != other_metrics
