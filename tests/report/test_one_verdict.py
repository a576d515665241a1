"""Over random reports, the headline, the marks, the tables and the CSV files tell one story."""

import itertools
import re
from collections import Counter

import numpy as np
import pytest

from recbench.report.document import compose
from recbench.report.sections.head_to_head import chooser_data
from tests.consistency.synthetic import analyse, run

MIRRORED = {"holds": "reversed", "reversed": "holds", "ahead": "behind", "behind": "ahead"}


def random_runs(generator):
    """Gaps near the edge of significance, where two corrections would disagree."""
    models = "abcde"[: generator.integers(2, 6)]
    splits = [f"s{number}" for number in range(generator.choice([1, 2, 2, 3, 6]))]
    seeds, kind = generator.choice([1, 3, 3, 5]), generator.choice(["trained", "closed", "scores"])
    skill = generator.normal(0.3, generator.choice([0.01, 0.04]), len(models))
    records = []
    for split in splits:
        truth = skill + generator.normal(0, generator.choice([0, 0.03]), len(models))
        for (model, mean), seed in itertools.product(zip(models, truth, strict=True), range(seeds)):
            users = generator.normal(mean, 0.07, 60)
            given = {"score": users.mean()} if kind == "scores" else {"users": users}
            records.append(run(model, seed=seed, split=split, trained=kind == "trained", **given))
    return records, models, splits


def check(seed):
    generator = np.random.default_rng(seed)
    records, models, splits = random_runs(generator)
    # Each pair's verdict, from a report that holds nothing but that pair under that split.
    pairs = list(itertools.permutations(models, 2))
    everyone = analyse(records, claims=[f"{a}>{b}" for a, b in pairs]).tables()["claims"]
    verdict = everyone.set_index(["model", "rival", "split"])["verdict"].to_dict()
    a, b = pairs[generator.integers(len(pairs))]
    alone = [r for r in records if r.result["model"] in (a, b)]
    alone = [r for r in alone if r.result["protocol"]["split"]["label"] == "s0"]
    assert analyse(alone, claims=[f"{a}>{b}"]).claims[0].verdicts.item() == verdict[a, b, "s0"]
    for (a, b, split), found in verdict.items():
        assert found not in MIRRORED or verdict[b, a, split] == MIRRORED[found]

    def wins(model, split):
        return sum(verdict[model, rival, split] == "holds" for rival in models if rival != model)

    def losses(model, split):
        return sum(verdict[rival, model, split] == "holds" for rival in models if rival != model)

    starred = {(m, s) for m in models for s in splits if wins(m, s) == len(models) - 1}
    focus = generator.choice(list(models))
    report = compose(analysis := analyse(records, focus=focus))
    tables = analysis.tables()
    for row in tables["claims"].itertuples():
        assert row.verdict == verdict[row.model, row.rival, row.split]
        assert (row.low > 0, row.high < 0) == (row.verdict == "holds", row.verdict == "reversed")
    board = tables["leaderboard"].set_index(["model", "split"])
    assert set(board.index[board["beats_all"]]) == starred
    for at, row in board.iterrows():
        assert row["rank_low"] <= 1 + losses(*at) and row["rank_high"] >= len(models) - wins(*at)
        assert row["may_be_best"] or losses(*at)

    sections = {section.name: section for section in report.sections}
    for table in (sections["main-table"].tables[0], sections["leaderboards"].tables[0]):
        cells = {
            (row[0].text, split): cell
            for row in table.rows
            for split, cell in zip(splits, row[1:], strict=True)
        }
        assert {at for at, cell in cells.items() if "*" in cell.mark} == starred
        for at, row in board.iterrows():
            ends = sorted({row["rank_low"], row["rank_high"]})
            assert cells[at].rank in ("", "\N{EN DASH}".join(map(str, ends)))
        for split in splits if ("95% interval", "s0") in cells else ():
            rival = board.xs(split, level="split")["mean"].drop(focus).idxmax()
            signs = re.findall(r"([+-]?)[\d.,]+%", cells["95% interval", split].text)
            shown = {("+", "+"): "holds", ("-", "-"): "reversed", ("-", "+"): "neither"}.get(
                tuple(signs)
            )
            found = verdict[focus, rival, split]
            assert shown in (None, found if found in ("holds", "reversed") else "neither")

    chooser = chooser_data(analysis)
    for key, duel in chooser["duels"].items():
        a, b = (chooser["models"][int(at)] for at in key.split())
        own = [verdict[a, b, split] for split in splits]
        assert [chooser["verdicts"][int(code)] for code in duel["verdicts"]] == own
        check_answer(duel["answer"], duel["text"], set(own))

    asked, best = (finding.headline for finding in report.findings[:2])
    everywhere = {model for model in models if all((model, s) in starred for s in splits)}
    assert bool(re.search(r"\? Yes(, on average)?( \(.*\))?\.", asked)) == (focus in everywhere)
    assert bool(re.fullmatch(r"\w has the best NDCG@10[^,]*\.", best)) == bool(everywhere)
    assert not everywhere or best.startswith(*everywhere)
    if "lead may be noise" in best:
        assert not any(model == best[0] for model, _ in starred)
    beaten = all(any(losses(model, split) for split in splits) for model in models)
    assert beaten or not re.search("best model depends|Every model is beaten", best)
    assert not beaten or re.search("depends on|Every model is beaten", best)
    if pair := re.match(r"Which of (\w) and (\w) is better", best):
        assert {"holds", "reversed"} <= {verdict[*pair.groups(), split] for split in splits}
    assert bool(re.search(r"\? No( \(.*\))?\.", asked)) == all(losses(focus, s) for s in splits)
    for point in report.findings[1].points:
        for split, model in re.findall(r"(?:the (s\d) split, )?(\w) scores .* beats every", point):
            assert (model, split or "s0") in starred
    opposed = any({"holds", "reversed"} <= {verdict[a, b, s] for s in splits} for a, b in pairs)
    order = " ".join(finding.headline for finding in report.findings[2:])
    assert not (opposed and "may be noise" in order)
    return [bool(starred), beaten, opposed, "may be chance" in asked + best + order]


def check_answer(answer, text, verdicts):
    decided = verdicts & {"holds", "reversed", "equivalent"}
    words = re.sub(r" \(.*\)|, on average|\.", "", answer)
    assert (words == "Yes") == (verdicts == {"holds"})
    assert (words == "No") == (verdicts == {"reversed"})
    assert not (decided and (words == "It cannot be told" or "not tested" in words))
    assert words != "It depends" or {"holds", "reversed"} <= decided
    assert not (words.startswith("Yes") and "reversed" in decided)
    assert not (words.startswith("No,") and "holds" in decided)
    if words == "It cannot be told overall" or (
        {"holds", "reversed"} <= decided and words != "It depends"
    ):
        assert "may be chance" in text


@pytest.mark.parametrize("start", [0, 20])
def test_no_part_of_a_report_disagrees_with_another(start):
    seen = Counter(at for seed in range(start, start + 20) for at in np.flatnonzero(check(seed)))
    assert len(seen) == 4  # each kind of disagreement had its chance
