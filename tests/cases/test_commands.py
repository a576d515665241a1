"""The new choices in sweeps, files and reports, and where they are refused."""

import json
from pathlib import Path

import pandas as pd
import pytest

import recbench
from recbench.commands import export, recommend, tuned
from recbench.commands.run import main
from recbench.errors import RecbenchError
from recbench.models.pop import Pop
from tests.cases import oracle
from tests.data.configs import make_split, split_settings
from tests.data.logs import COLUMNS, read_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LOG = pd.DataFrame(oracle.shop(0, users=120, items=30, rows=1500), columns=COLUMNS)
DATA = "data=file data.path=log.csv filter=none"


@pytest.fixture
def command(tmp_path, monkeypatch, capfd, no_workers):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    LOG.to_csv("log.csv", index=False)

    def run(line, program=main):
        capfd.readouterr()
        status = program([*line.split(), *(["logger=none"] if program is main else [])])
        return status, " ".join("".join(capfd.readouterr()).split())

    return run


def result(folder):
    return json.loads(Path(folder, "result.json").read_text())


def test_a_sweep_skips_what_cannot_serve_new_users_and_names_what_read_no_history(command):
    line = f"-m {DATA} model=ease,bprmf split=heldout_users,gt_rs split.target=all,successive"
    keys = "search.trials=2 trainer.max_epochs=1 sampling=uni100 hydra.sweep.dir=out"
    status, output = command(f"{line} {keys}")
    assert (status, output.count("bprmf cannot score a new user's history")) == (0, 1), output
    assert recbench.load_runs("out").groupby("split")["model"].agg(set).to_dict() == {
        "heldout_users": {"ease"},
        "gt_rs": {"ease", "bprmf"},
        "gt_rs[target=successive]": {"ease", "bprmf"},
    }
    assert "bprmf cannot read a history" in Path("out/consistency/report.html").read_text()
    assert "only a model that reads histories" in Path("out/consistency/report.html").read_text()
    assert "BPRMF read no history" in Path("out/consistency/tables/methods.tex").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("split=heldout_users model=bprmf", "cannot serve the new users of heldout_users"),
        ("split=gt_rs split.target=last split.new_users=true model=enmf", "cannot serve"),
        ("split=gt_rs split.new_users=true", "Add split.target=last"),
        ("split=to_ls split.target=last", "split.target"),
        ("split=ro_rs data.repeats=keep", "needs a temporal split"),
        ("split=heldout_users data.repeats=keep model=pop", "needs a temporal split"),
        ("split=to_ls filter.rows=train", "Use split=gt_rs"),
        ("split=gt_rs split.target=successive model=external model.path=log.csv", "one list"),
        ("split=ro_rs data.columns.timestamp=none model=recentpop", "no timestamps"),
        ("split=heldout_users split.fold_in=1", "split.fold_in"),
    ],
)
def test_refused_before_any_work(command, line, message):
    status, output = command(f"{DATA} {line}")
    assert (status, message in output) == (1, True), output
    assert not Path("outputs").exists() and not Path("multirun").exists()


@pytest.mark.parametrize(
    ("keys", "again"),
    [("split=heldout_users", ""), ("split=to_ls split.ties=together", "data.repeats=keep")],
)
def test_an_export_reads_back_and_outside_lists_meet_the_model_that_made_them(command, keys, again):
    assert command(f"{DATA} {keys} {again} out=parts", export.main)[0] == 0
    assert command(f"{DATA} {keys} {again} model=ease save=tested hydra.run.dir=all/own")[0] == 0
    histories = "--history parts/test_in.tsv" if "heldout" in keys else ""
    assert command(f"all/own --out recs.csv {histories}", recommend.main)[0] == 0
    line = f"data=presplit data.path=parts {again} model=external model.path=recs.csv"
    status, output = command(f"{line} hydra.run.dir=all/outside")
    assert status == 0, output
    table = recbench.load_runs("all")
    assert table["ndcg@10"].nunique() == table["split"].nunique() == len(table) - 1 == 1
    assert command(f"{DATA} out=parts", export.main)[0] == 0
    assert not Path("parts/test_in.tsv").exists()


@pytest.mark.parametrize(
    "names",
    [
        ("train.txt", "valid_in.txt", "valid.txt", "test_in.txt", "test.txt"),
        ("train.csv", "validation_tr.csv", "validation_te.csv", "test_tr.csv", "test_te.csv"),
    ],
)
def test_users_with_a_history_file_are_new_whatever_their_ids(command, names):
    assert command(f"{DATA} split=heldout_users out=parts", export.main)[0] == 0
    Path("again").mkdir()
    numbers = {}
    for role, name in zip(("train", "valid_in", "valid", "test_in", "test"), names, strict=True):
        rows, own = pd.read_csv(f"parts/{role}.tsv", sep="\t"), numbers.setdefault(role[:4], {})
        rows["user"] = [own.setdefault(user, len(own)) for user in rows["user"]]
        rows.to_csv(Path("again", name), index=False)
    for folder in ("parts", "again"):
        line = (
            f"data=presplit data.path={folder} model=itemknn save=tested hydra.run.dir=of_{folder}"
        )
        assert command(line)[0] == 0
    for name in ("ndcg@10", "auc"):
        assert result("of_again")["metrics"][name] == pytest.approx(
            result("of_parts")["metrics"][name]
        )
    assert result("of_again")["counts"]["users"] == 120
    assert set(pd.read_parquet("of_again/users.parquet")["user"]) == set(map(str, range(12)))
    assert command("data=presplit data.path=again model=pop save=all hydra.run.dir=whole")[0] == 0
    users = set(recbench.load_model("whole").recommend(k=1)["user"])
    assert len(users) == 120 and {"0", "valid:0", "test:0"} <= users
    assert "cannot serve" in command("data=presplit data.path=again model=bprmf")[1]

    for name in names[1:3]:
        Path("again", name).unlink()
    split = make_split("presplit", split="given", path=Path("again"))
    assert (split.counts["valid_users"], split.valid_cases().has_new_users) == (9, True)


def test_a_target_that_is_in_its_history_file_is_refused(tmp_path):
    for name, rows in {"train": "a,x\nb,y", "test_in": "a,x\na,y", "test": "a,y"}.items():
        (tmp_path / f"{name}.csv").write_text(f"user,item\n{rows}\n")
    with pytest.raises(RecbenchError, match="in test_in and in test"):
        make_split("presplit", split=split_settings("given", valid_ratio=0), path=tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        '{"1": [[10, 11], [], [10]], "2": [[12]]}',
        '{"user": 1, "baskets": [[10, 11], [], [10]]}\n{"user": 2, "baskets": [[12]]}',
    ],
)
def test_a_baskets_place_is_its_time(file, text):
    rows = [("1", "10", 1), ("1", "11", 1), ("1", "10", 3), ("2", "12", 1)]
    assert read_rows(file(text, "baskets.json")) == rows
    with pytest.raises(RecbenchError, match="each basket as a list"):
        read_rows(file(text.replace("[[12]]", "[12]"), "mixed.json"))


@pytest.mark.parametrize("model", ["ease", "sr", "sasrec"])
def test_a_saved_model_answers_a_history_as_it_answers_its_user(command, model):
    rows = pd.DataFrame(oracle.cleaned(LOG.to_numpy().tolist(), False), columns=COLUMNS)
    settings = {"save": "all", "split.ties": "file", "trainer.max_epochs": 1}
    recbench.run(rows, model, filter="none", settings=settings, out="kept")
    saved, own = recbench.load_model("kept"), rows[rows["user"].isin(["u5", "u7"])]
    expected = saved.recommend(own["user"].unique(), k=4)
    pd.testing.assert_frame_equal(saved.recommend(history=own, k=4), expected, rtol=1e-4)

    items = own.loc[own["user"] == "u5", "item"].tolist()
    with pytest.warns(UserWarning, match="2 unknown items.*no list for 'nobody'"):
        found = saved.recommend(history={"new": ["gone", *items], "nobody": ["gone"]}, k=4)
    assert found["item"].tolist() == expected.loc[expected["user"] == "u5", "item"].tolist()
    assert (set(found["user"]), found.attrs["unknown_items"]) == ({"new"}, 2)

    Path("new.csv").write_text("user,item\n" + "".join(f"new,{i}\n" for i in [*items, "gone"]))
    status, output = command("kept --history new.csv --k 4 --out recs.csv", recommend.main)
    assert (status, "1 unknown item" in output) == (0, True)
    assert pd.read_csv("recs.csv")["item"].tolist() == found["item"].tolist()


@pytest.mark.parametrize(
    ("model", "asked", "message"),
    [
        ("bprmf", {"history": {"a": ["i1"]}}, "cannot serve a new history"),
        ("pop", {"history": {"a": ["gone"]}}, "knows no item"),
        ("pop", {"history": {"a": "i1"}}, "must be a list"),
        ("pop", {"history": ["i1"]}, "takes a dict"),
        ("pop", {"history": {"a": ["i1"]}, "users": ["u1"]}, "not both"),
    ],
)
def test_a_history_that_cannot_be_answered(command, model, asked, message):
    recbench.run(LOG, model, settings={"save": "tested", "trainer.max_epochs": 1}, out="kept")
    with pytest.raises(RecbenchError, match=message):
        recbench.load_model("kept").recommend(**asked)


def test_a_saved_model_with_repeats_recommends_them(command):
    settings = {"save": "all", "data.repeats": "keep"}
    recbench.run(LOG, "personalpop", split="to_ls", settings=settings, out="kept")
    found = recbench.load_model("kept").recommend(history={"a": ["i9", "i20", "i20"]}, k=3)
    assert found["item"].tolist() == ["i20", "i9", "i0"]


def test_lists_of_one_length_may_be_ratings_and_a_later_file_has_later_baskets(file):
    with pytest.raises(RecbenchError, match=r"data\.format=baskets"):
        read_rows(file('{"1": [[10, 5], [11, 3]], "2": [[12, 4]]}', "train.json"))
    folder = file('{"1": [[10, 12]], "2": [[10, 11]]}', "test.json").parent
    given = split_settings("given", valid_ratio=0)
    split = make_split("presplit", split=given, path=folder, format="baskets", repeats="keep")
    assert (set(split.train.timestamps), set(split.test.timestamps)) == ({1, 2}, {3})


def test_a_history_counts_the_rows_that_the_model_counted(command):
    settings = {"save": "all", "data.min_rating": 4, "data.events": ["buy"]}
    recbench.run(LOG.assign(rating=5, event="buy"), "ease", settings=settings, out="kept")
    rows = {"item": ["i1", "i2", "i3"], "rating": [5, 1, 5], "event": ["buy", "buy", "view"]}
    saved, table = recbench.load_model("kept"), pd.DataFrame(rows).assign(user="a")
    assert saved.recommend(history=table).equals(saved.recommend(history={"a": ["i1"]}))


class Forgetful(Pop):
    sign = 1

    def solve(self):
        super().solve()
        self.sign = -1

    def score(self, users):
        return self.counts.expand(len(users), -1)

    def score_histories(self, histories):
        return self.sign * self.score(histories.users)


def test_a_plug_in_whose_copy_reads_histories_otherwise_is_neither_cached_nor_restored(command):
    with pytest.warns(UserWarning, match="scores differently"):
        recbench.run(LOG, Forgetful, split="heldout_users", settings={"save": "tested"}, out="kept")
    with pytest.raises(RecbenchError, match="scores differently"):
        recbench.load_model("kept", config_dir=".").recommend(history={"a": ["i1"]})


def test_outside_lists_are_said_to_have_read_no_history(command):
    LOG.drop(columns="timestamp").to_csv("lists.csv", index=False)
    line = f"{DATA} split=gt_rs split.target=last model=external model.path=lists.csv"
    assert command(f"{line} hydra.run.dir=out")[0] == 0
    assert result("out")["fit"]["as_learned"]


def test_a_tuned_file_holds_with_repeats(command):
    line = f"{DATA} split=to_ls data.repeats=keep model=ease"
    assert command(f"{line} search=race search.trials=2 hydra.run.dir=searched")[0] == 0
    assert command("searched", tuned.main)[0] == command(f"{line} hydra.run.dir=out")[0] == 0
    assert result("out")["fit"]["tuning"] == "tuned"
