from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from recbench.experiment import run_experiment
from recbench.models.ease import EASE


def result(*settings):
    (job,) = make_plan(["model=ease", *settings]).jobs
    split = prepare(job.data, job.filter, job.split, None)
    return run_experiment(job, split).result


def test_jobs_that_share_a_fit_score_once_and_get_their_own_results(tmp_path, monkeypatch):
    monkeypatch.setenv("RECBENCH_CACHE_DIR", str(tmp_path))
    alone = result("sampling=uni100", "cache=false")
    result("model.reg=5")
    full = result()
    monkeypatch.setattr(EASE, "score", lambda *_: 1 / 0)
    shared = result("sampling=uni100")
    assert (full["fit"]["cached"], shared["fit"]["cached"]) == (False, True)
    assert shared["metrics"] == alone["metrics"]
    assert shared["metrics"]["ndcg@10"] > full["metrics"]["ndcg@10"]
