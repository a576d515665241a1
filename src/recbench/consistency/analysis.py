"""All that the report says about a set of runs. Each part is worked out when first needed."""

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from recbench.consistency.fits import fits_table
from recbench.consistency.grid import build_grid
from recbench.consistency.groups import groups_table
from recbench.consistency.limitations import limitations
from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import Runs
from recbench.consistency.names import plain_name
from recbench.consistency.sensitivity import chosen_variants
from recbench.consistency.stats import leaderboards
from recbench.consistency.stats.across import (
    FEWEST_SETS,
    Across,
    General,
    across_table,
    mean_ranks,
    ranks_across,
)
from recbench.consistency.stats.claims import (
    Claim,
    Judge,
    Judgement,
    check_margin,
    claims_table,
    find_model,
    parse_claims,
    settled_claims,
    with_shares,
)
from recbench.consistency.stats.effects import Effects, leading_pairs, with_order_tests
from recbench.consistency.stats.evidence import read_evidence
from recbench.consistency.stats.gaps import Gaps, measure_gaps, score_reach
from recbench.consistency.stats.leaderboards import Board, leaderboard_table
from recbench.consistency.stats.pairs import compare_conditions, pairs_table
from recbench.consistency.stats.standings import Standings, measure_standings
from recbench.consistency.stats.winners import Winners, find_winners
from recbench.metric import family, with_standard
from recbench.models.traits import built_in_traits
from recbench.settings import MARGIN

TABLES = (
    "results",
    "pairs",
    "effects",
    "claims",
    "groups",
    "fits",
    "leaderboard",
    "across",
    "ranks",
)
_MOST_RIVALS = 50  # every two of so many models are judged, asked for or not
_USUAL_METRIC = "ndcg@10"
_USUAL_RIVAL = "lightgcn"


class Analysis:
    """Without a result to rank by, `lead` is "" and only `tables` and `warnings` mean anything.

    A model that is not built in is taken for the reader's own.
    """

    def __init__(
        self,
        runs: Runs,
        named_metrics: Sequence[str] = (),
        claims: Sequence[str] = (),
        focus: str | None = None,
        margin: float | None = None,
        *,
        published: Sequence[Row] | None = None,
    ) -> None:
        self.runs = runs
        self.grid = grid = build_grid(runs, named_metrics)
        self.settling = settled_claims(grid)
        usual_margin = min((plan.margin for plan in self.settling.values()), default=MARGIN)
        self.margin = check_margin(usual_margin if margin is None else margin)
        self.chosen = chosen_variants(grid)
        aliases = {
            traits.title or name: name
            for name, traits in built_in_traits().items()
            if name in grid.models
        }
        aliases |= grid.aliases | {name: variants[0] for name, variants in self.chosen.items()}
        self.asked = parse_claims(claims, focus, grid.models, aliases)
        self.focus = None if focus is None else find_model(focus, grid.models, aliases)
        self.asked = self.asked or list(self.settling)
        self.published, self.named_metrics = published, bool(named_metrics)
        usual = not named_metrics and _USUAL_METRIC in grid.metrics
        self.lead = _USUAL_METRIC if usual else next(iter(grid.metrics), "")
        self.judged = grid.metrics if named_metrics else [self.lead]
        # Novelty and its like are meant to disagree with accuracy, and would drown every axis.
        self.compared = [m for m in grid.metrics if named_metrics or grid.traits_of(m).accuracy]
        self.pairs = compare_conditions(grid)
        self._boards: dict[int, Board] = {}
        # A misread source is often the cause of the other warnings, so its notes lead.
        self.warnings = runs.notes + limitations(grid, self.pairs, self.lead or None)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that are written as CSV files and logged to W&B."""
        grid, effects, outcomes, boards = self.grid, pd.DataFrame(columns=["axis"]), [], []
        if self.lead:
            effects = pd.concat([self.effects.by_axis.assign(data=""), self.effects.by_data])
            effects = effects[self.effects.by_data.columns].reset_index(drop=True)
            outcomes = self.claims or self.opening
            main = (condition for part in self.main_conditions for condition in part)
            boards = self.boards(sorted({*grid.conditions_of(self.judged), *main}))
        tables = [self.runs.frame(), pairs_table(self.pairs), effects, claims_table(grid, outcomes)]
        tables += [groups_table(self.runs), fits_table(self.runs), leaderboard_table(grid, boards)]
        tables += [across_table(self.general), mean_ranks(grid, self.references)]
        return dict(zip(TABLES, tables, strict=True))

    @cached_property
    def conditions(self) -> list[int]:
        """Those of the leading metric."""
        return self.grid.conditions_of([self.lead] if self.lead else [])

    @cached_property
    def data_sets(self) -> dict[str, list[int]]:
        """Those conditions by data set. A table with no data column has one, named ""."""
        labels = self.grid.labels_at("data")[self.conditions]
        return {
            label: np.array(self.conditions)[labels == label].tolist()
            for label in dict.fromkeys(labels)
        }

    @cached_property
    def varying_within(self) -> list[str]:
        """The axes that vary on some one data set, and not only from one data set to the next."""
        found = {a for c in self.data_sets.values() for a in leaderboards.axes_among(self.grid, c)}
        return [axis for axis in self.grid.varying if axis in found]

    @cached_property
    def references(self) -> list[int]:
        return leaderboards.reference_conditions(self.grid, self.conditions)

    @cached_property
    def ranks(self) -> np.ndarray:
        """[conditions, models]"""
        return leaderboards.ranking_in(self.grid, self.conditions).ranks

    def ranks_on(self, data: str) -> np.ndarray:
        return np.asarray(self.ranks[np.isin(self.conditions, self.data_sets[data])])

    @cached_property
    def order(self) -> list[int]:
        """The models that have a result, by mean rank. Over many data sets, each counts once."""
        ranks = pd.DataFrame({"in all": pd.DataFrame(self.ranks).mean()}).dropna()
        if len(self.references) >= FEWEST_SETS:
            ranks.insert(0, "across", pd.DataFrame(ranks_across(self.grid, self.references)).mean())
        return list(ranks.sort_values(list(ranks), kind="stable").index)

    def boards(self, conditions: Sequence[int]) -> list[Board]:
        for at in set(conditions) - set(self._boards):
            measured = self.gaps[at], self._standings[at]
            self._boards[at] = leaderboards.build_board(self.grid, at, *measured)
        return [self._boards[at] for at in conditions]

    @cached_property
    def effects(self) -> Effects:
        pairs = leading_pairs(self.grid, self.pairs, self.lead, self.compared)
        tested = with_order_tests(pairs, self.lead, self._standings, self.gaps)
        return Effects(self.grid, tested, list(self.data_sets), len(self.order))

    def winners(self, conditions: Sequence[int]) -> Winners:
        return find_winners(self.grid.models, self.boards(conditions), self.gaps, self._standings)

    def judged_on(self, data: str | None) -> list[int]:
        """The conditions in which claims are judged, on one data set or on all."""
        labels = self.grid.labels_at("data")
        return [c for c in self.grid.conditions_of(self.judged) if data in (None, labels[c])]

    @cached_property
    def claims(self) -> list[Judgement]:
        """Those that were asked for, against the strongest rival first."""
        if not self.lead:
            return []
        place = {self.grid.models[model]: place for place, model in enumerate(self.order)}
        asked = sorted(self.asked, key=lambda claim: place.get(claim[1], len(place)))
        return [self.judge(*claim) for claim in asked]

    @cached_property
    def rivals(self) -> list[str]:
        return [self.grid.models[model] for model in self.order[:_MOST_RIVALS]]

    @cached_property
    def duels(self) -> dict[Claim, Judgement]:
        """Every claim among the best models, and those that were asked for, both ways."""
        asked = [claim[::way] for claim in self.asked for way in (1, -1)]
        return {(a, b): self.judge(a, b) for a, b in [*permutations(self.rivals, 2), *asked]}

    @cached_property
    def contenders(self) -> list[str]:
        """The best models, each as the variant that validation chose."""
        passed_over = {name for variants in self.chosen.values() for name in variants[1:]}
        names = (self.grid.models[model] for model in self.order)
        return [name for name in names if name not in passed_over]

    def other_contenders(self, model: str) -> list[str]:
        """A model's own variants are its rivals only where it has no others."""
        own = next((variants for variants in self.chosen.values() if model in variants), [model])
        others = [name for name in self.contenders if name not in own]
        return others or [name for name in own if name != model]

    def gain(self, model: str, condition: int) -> np.ndarray:
        """As `Gaps.gains`, over the best of the other contenders."""
        grid = self.grid
        rivals = [grid.models.index(name) for name in self.other_contenders(model)]
        scores = grid.signs[condition] * grid.means[condition, rivals]
        if np.isnan(scores).all():
            return np.full(3, np.nan)
        return (
            self.gaps[condition]
            .take(grid.models.index(model), rivals[np.nanargmax(scores)])
            .gains()
        )

    @cached_property
    def own_models(self) -> list[str]:
        """A paper's table has many names that recbench does not know, and none is the reader's."""
        own = [name for name in self.contenders if plain_name(name) not in built_in_traits()]
        return own if len(own) == 1 or any(row.run for row in self.grid.rows) else []

    @cached_property
    def opening(self) -> list[Judgement]:
        """The claim that a reader most likely came with, where none was asked for.

        That is their own model against LightGCN, or else the best against the runner-up.
        """
        if len(names := list(dict.fromkeys(self.contenders + self.rivals))) < 2:
            return []
        own = self.own_models
        model = (own or names)[0]
        others = [name for name in names if name != model]
        usual = [name for name in others if own and name.lower() == _USUAL_RIVAL]
        return [self.judge(model, (usual or others)[0])]

    @cached_property
    def general(self) -> list[General]:
        """The claims over all data sets. Unasked, the opening claim's model meets every rival."""
        if len(self.data_sets) < 2 or not self.opening:
            return []
        claims = [(outcome.model, outcome.rival) for outcome in self.claims or self.opening]
        if not self.claims:
            claims += [(claims[0][0], rival) for rival in self.contenders if rival != claims[0][0]]
        across = Across(self.grid, self.references, self.gaps)
        return [across(*claim) for claim in dict.fromkeys(claims)]

    def general_elsewhere(self, claim: General) -> list[General]:
        """The same claim under each other protocol that enough data sets share."""
        groups = leaderboards.grouped(self.grid, self.conditions, self.varying_within)
        others = [g for g in groups if len(g) >= FEWEST_SETS and not set(g) <= set(self.references)]
        found = (Across(self.grid, some, self.gaps)(claim.model, claim.rival) for some in others)
        return [other for other in found if other.data_sets >= FEWEST_SETS]

    @cached_property
    def settled(self) -> dict[Claim, Judgement]:
        """The claims that a sweep added seeds for."""
        return {claim: self.judge(*claim) for claim in self.settling} if self.lead else {}

    @cached_property
    def main_conditions(self) -> list[list[int]]:
        """The columns of the main table, by protocol: the named metrics, or else the usual ones."""
        grid, cutoff = self.grid, self.lead.partition("@")[2]
        usual = [name for name in (f"recall@{cutoff}", self.lead) if name in grid.metrics]
        standard = {metric.name for metric in with_standard()}
        added = [
            m
            for m in grid.metrics
            if family(m) not in standard and m.partition("@")[2] in (cutoff, "")
        ]
        names = grid.metrics if self.named_metrics else list(dict.fromkeys(usual + added))
        protocols = map(grid.protocol_of, self.main_protocols)
        return [grid.with_results([grid.condition(p, name) for name in names]) for p in protocols]

    @property
    def main_protocols(self) -> list[int]:
        """As conditions of the leading metric: all, or else one for each data set."""
        many = len(self.conditions) > leaderboards.MAX_COLUMNS
        return self.references if many else self.conditions

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.grid, self.grid.conditions_of(self.judged), self.gaps, self.margin)

    @property
    def gaps(self) -> dict[int, Gaps]:
        return self._measured[0]

    def score_reach(self, conditions: Sequence[int]) -> np.ndarray:
        """[conditions, models]: half the 95% interval of each score."""
        found = {at: score_reach(one) for at, one in read_evidence(self.grid, conditions)}
        return np.array([found[at] for at in conditions])

    @property
    def _standings(self) -> dict[int, Standings]:
        return self._measured[1]

    @cached_property
    def _measured(self) -> tuple[dict[int, Gaps], dict[int, Standings]]:
        """Both at once, so that each run's users are read once."""
        grid, gaps, standings = self.grid, {}, {}
        wanted = grid.conditions_of([self.lead, *self.compared])
        for part in (*leaderboards.metric_columns(grid, self.references), *self.main_conditions):
            wanted += part
        for condition, evidence in read_evidence(grid, wanted):
            gaps[condition] = with_shares(measure_gaps(evidence), grid, condition, self.settling)
            standings[condition] = measure_standings(evidence)
        return gaps, standings
