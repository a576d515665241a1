import io
import subprocess
import sys

import pandas as pd
import pytest
from rich.console import Console

from recbench.commands.consistency import main
from recbench.publishing import report_sweep
from recbench.runs.settings import LoggerSettings
from tests.consistency.synthetic import board, run, stored, sweep, write

NO_LOGGER = LoggerSettings(name="none")


def report(folders, out, logger=NO_LOGGER):
    console = Console(file=io.StringIO(), width=100)
    report_sweep(folders, out, logger, "a sweep", console)
    return console.file.getvalue()


def test_the_command_writes_everything_beside_the_runs_without_torch(tmp_path):
    write(tmp_path, sweep(lambda model, _: 0.1 * (model == "a"), "ab", split=["ro_rs", "to_ls"]))
    arguments = ["-X", "importtime", "-m", "recbench.consistency", tmp_path, "--claim", "a>b"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "matplotlib" in imported
    assert not imported & {"torch", "wandb", "hydra"}
    assert "Does a beat b? Yes." in done.stdout
    written = {path.name for path in (tmp_path / "consistency").rglob("*.*")}
    assert written >= {"results.csv", "pairs.csv", "report.html", "methods.tex", "ranks-1.pdf"}


def test_results_csv_read_back_gives_the_same_pairs_csv(tmp_path):
    metrics = [{"ndcg@10": 1 / (3 + m), "auc": m / 7} for m in range(2)]
    report(write(tmp_path / "runs", [*board(metrics), run("=bad")]), tmp_path / "first")
    assert main([str(tmp_path / "first/results.csv"), "--out", str(tmp_path / "second")]) == 0
    for name in ("results.csv", "pairs.csv"):
        assert (tmp_path / "second" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()


@pytest.mark.parametrize(
    ("records", "said"),
    [
        ([run("a"), run("b")], "2 failed runs"),
        ([run("a", 0.1)], "Only one model"),
        (board([0.1], split="ro_rs") + board([0.2]), "0.2000"),
        (board([0.1, 0.2]), "m1 has the best NDCG@10, but its lead was not tested."),
        (board([0.1, 0.1]), "m0 and m1 tie"),
        (board([0.1, 0.2]) + board([None, None], split="ro_rs"), "2 failed runs"),
        ([run("a", 0.1), run("b", 0.2, split="ro_rs")], "They never met."),
    ],
)
def test_a_sweep_of_any_shape_gets_its_report(tmp_path, records, said):
    assert said in report(write(tmp_path, records), tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out/results.csv")) == len(records)
    assert (tmp_path / "out/report.html").exists()


def test_a_sweep_reads_its_own_folders_and_logs_its_tables(tmp_path, monkeypatch):
    logged = []
    monkeypatch.setattr(
        "recbench.publishing.log_tables", lambda *given: logged.extend(given) or "No W&B."
    )
    folders = write(tmp_path, board([0.1, 0.2, 0.3]))
    logger = LoggerSettings(name="wandb")
    assert "No W&B." in report(folders[:2], tmp_path / "out", logger)
    assert logged[2:] == [logger, "a sweep"]
    assert list(logged[1]) == [
        "results",
        "pairs",
        "effects",
        "claims",
        "groups",
        "fits",
        "leaderboard",
        "across",
        "ranks",
    ]
    assert logged[1]["results"]["model"].tolist() == ["m0", "m1"]


@pytest.mark.parametrize(
    ("flags", "verdict"), [([], "cannot be told"), (["--margin", ".2"], "equivalent")]
)
def test_the_margin_decides_what_is_equivalent(tmp_path, flags, verdict):
    write(tmp_path, sweep(lambda *_: 0.3, "ab", seeds=range(3), users=100, split=["to_rs"]))
    assert main([str(tmp_path), "--claim", "a>b", *flags]) == 0
    claim = pd.read_csv(tmp_path / "consistency/claims.csv").squeeze()
    assert (claim["verdict"], claim["basis"]) == (verdict, "replicates")
    assert (claim["seeds_needed"] > 3) == (verdict == "cannot be told")


def test_the_statistics_import_nothing_of_the_report_or_the_configs():
    code = "import sys, recbench.consistency.analysis; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "recbench.consistency.stats.order" in modules
    assert not {"recbench.report", "recbench.config"} & set(modules)


def test_wandb_is_a_source(tmp_path, monkeypatch):
    served = {"wandb://team/project": [stored(record) for record in board([0.1, 0.2])]}
    monkeypatch.setattr("recbench.runs.remote.read_wandb", served.get)
    monkeypatch.chdir(tmp_path)
    assert main(["wandb://team/project"]) == 0
    assert pd.read_csv("consistency/results.csv")["ndcg@10"].tolist() == [0.1, 0.2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["empty"], "Found no runs in empty"),
        (["results.csv", "--focus", "c"], "No model is named 'c'"),
        (["results.csv", "--where", "model"], "--where takes COLUMN=LABEL"),
        (["results.csv", "--where", "modle=a"], "no column 'modle'. The runs have model"),
        (["results.csv", "--where", "model=a,c"], "model is 'c'. The runs have a and b."),
        (["results.csv", "--where", "model=a,seed=0"], "Put a space between conditions."),
        (["results.csv", "--where", "seed=0"], "The runs have no seed."),
        (["results.csv", "--where", "model=a", "model=b"], "No run has model=a and model=b."),
        (["results.csv", "--margin", "2"], "give 0.02 for 2%"),
        (["results.csv", "--margin", "nan"], "must lie between 0 and 1"),
        (["results.csv", "--out", "."], "would overwrite results.csv"),
        (["results.csv", "--out", "results.csv"], "Cannot write the report"),
        (["results.csv", "--wandb", "a?b"], "no name of a W&B project"),
    ],
)
def test_a_refusal_is_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "results.csv").write_text("model,auc\na,0.5\nb,0.6\n")
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
