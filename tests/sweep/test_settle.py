import pandas as pd

from recbench.cli import main


def test_seeds_are_added_only_where_the_claim_is_undecided(
    tmp_path, monkeypatch, capfd, no_workers
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    keys = [
        "-m",
        "split=ro_rs,gt_rs",
        "model=pop,rp3beta,ease",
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
    assert "The claim ease > rp3beta, after 3 to 5 seeds" in said
    assert "runs are missing" not in said

    assert main(keys) == 0
    assert "with 0 new fits" in capfd.readouterr().out
    assert main([*keys, "settle.claim=ease>rp3"]) == 1
    assert "No model is named 'rp3'" in capfd.readouterr().err
