import itertools

import numpy as np
import pytest

from recbench.report.document import compose, write_report
from tests.consistency.synthetic import analyse, run
from tests.report.names import ODD_NAMES


@pytest.fixture(autouse=True)
def figures():
    """Here they are really drawn."""


@pytest.fixture(scope="package")
def odd_report():
    """Every kind of section, with the oddest of names. The first model loses under to_ls alone."""
    generator = np.random.default_rng(0)
    models = [*ODD_NAMES, "bprmf", "bprmf_bce"]
    protocols = [{"split": split} for split in ("ro_rs", "to_rs", "to_ls")]
    protocols += [{"sampling": "uni100"}, {"sampling": "uni200"}, {"data": ODD_NAMES[1]}]
    protocols += [{"filter": "none"}, {"search": "grid"}]
    trials = [{"status": "ok", "valid": lr, "model.l_r": lr} for lr in (0.1, 0.2)]
    records = []
    for labels, (place, model) in itertools.product(protocols, enumerate(models)):
        mean = 0 if (place, labels.get("split")) == (0, "to_ls") else 1 - place / 20
        users = {name: generator.normal(mean, 0.02, 40) for name in ("ndcg@10", "recall@10")}
        extra = {
            "counts/test_users": 40,
            "fit": {"valid": 0.2, "epochs": 0, "search": {"trials": 2}},
        }
        records.append(run(model, users=users, trials=trials, extra=extra, **labels))
    records.append(run("broken", extra={"error/message": ODD_NAMES[0]}))
    return compose(analyse(records, claims=[f"{ODD_NAMES[0]}>bprmf"]))


@pytest.fixture(scope="package")
def odd_folder(odd_report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(odd_report, folder)
    return folder
