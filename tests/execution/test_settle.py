from pathlib import Path

import pandas as pd

from recbench.commands import tuned
from recbench.commands.run import main
from recbench.execution.settle import next_round
from tests.execution.lab import synthetic_log


def test_seeds_are_added_only_where_the_claim_is_undecided(
    tmp_path, monkeypatch, capfd, no_workers
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    keys = [
        "-m",
        "split=ro_rs,gt_rs",
        "model=pop,rp3beta,ease",
        "search=none",
        "logger=none",
        "hydra.sweep.dir=out",
    ]
    keys += ["settle.claim=ease>rp3beta", "settle.max_seeds=5"]
    assert main(keys) == 0
    said = " ".join(capfd.readouterr().out.split())
    seeds = pd.read_csv("out/consistency/results.csv").groupby(["split", "model"])["seed"].agg(list)
    # No seed changes a closed form under gt_rs, and under ro_rs the two are close.
    assert seeds["gt_rs"].to_dict() == {"ease": [0, 1, 2], "pop": [0], "rp3beta": [0, 1, 2]}
    assert seeds["ro_rs"].map(len).to_dict() == {"ease": 5, "pop": 1, "rp3beta": 5}
    assert "The claim EASE > RP3beta, after 3 to 5 seeds" in said
    assert "runs are missing" not in said

    assert main(keys) == 0
    assert "with 0 new fits" in capfd.readouterr().out
    assert main([*keys, "settle.claim=ease>rp3"]) == 1
    assert "No model is named 'rp3'" in capfd.readouterr().err


def test_every_round_uses_what_the_sweep_began_with(tmp_path, monkeypatch, no_workers):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    synthetic_log(60).to_csv("log.csv", index=False)
    keys = ["data=file", "data.path=log.csv", "split=ro_rs", "logger=none"]
    search = ["model=ease", "search=grid", "model.space.reg=[30.0]", "hydra.run.dir=search"]
    assert main([*keys, *search]) == tuned.main(["search"]) == 0
    keys += ["-m", "model=ease,rp3beta", "search=none", "settle.claim=ease>rp3beta"]
    assert main([*keys, "settle.max_seeds=5", "hydra.sweep.dir=calm"]) == 0

    def meddle(*arguments):
        file = Path("tuned/log.csv/ease.yaml")
        file.write_text(file.read_text().replace("reg: 30.0", "reg: 0.01"))
        file.with_name("rp3beta.yaml").write_text("not: [a tuned file")
        synthetic_log(70).to_csv("log.csv", index=False)
        return next_round(*arguments)

    monkeypatch.setattr("recbench.execution.settle.next_round", meddle)
    assert main([*keys, "settle.max_seeds=5", "hydra.sweep.dir=meddled"]) == 0
    calm, meddled = (pd.read_csv(f"{out}/consistency/results.csv") for out in ("calm", "meddled"))
    assert calm["seed"].nunique() > 1
    pd.testing.assert_frame_equal(meddled, calm)


def test_a_plug_in_that_is_edited_between_rounds_ends_the_sweep(lab, monkeypatch):
    Path("conf/noisy.py").write_text(
        "from recbench.models.random import Random\n\n\nclass Noisy(Random):\n    pass\n"
    )
    Path("conf/model/noisy.yaml").write_text("_target_: noisy.Noisy")

    def meddle(*arguments):
        with Path("conf/noisy.py").open("a") as code:
            code.write("\n# edited\n")
        return next_round(*arguments)

    monkeypatch.setattr("recbench.execution.settle.next_round", meddle)
    status, output = lab.run("-m model=noisy,pop split=ro_rs settle.claim=noisy>pop")
    assert status == 1
    assert "noisy was edited while the claim was being settled" in " ".join(output.split())
