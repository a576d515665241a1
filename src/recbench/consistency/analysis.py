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
from recbench.consistency.stats import leaderboards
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
from recbench.consistency.stats.effects import (
    Effects,
    leading_pairs,
    with_order_tests,
)
from recbench.consistency.stats.evidence import read_evidence
from recbench.consistency.stats.gaps import Gaps, measure_gaps
from recbench.consistency.stats.leaderboards import Board
from recbench.consistency.stats.pairs import compare_conditions, pairs_table
from recbench.consistency.stats.standings import Standings, measure_standings
from recbench.consistency.stats.winners import Winners, find_winners
from recbench.metric import family, with_standard
from recbench.models.traits import built_in_traits
from recbench.settings import MARGIN

TABLES = ("results", "pairs", "effects", "claims", "groups", "fits")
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
        self.asked = parse_claims(claims, focus, grid.models, grid.aliases)
        self.focus = None if focus is None else find_model(focus, grid.models, grid.aliases)
        self.asked = self.asked or list(self.settling)
        self.published, self.named_metrics = published, bool(named_metrics)
        usual = not named_metrics and _USUAL_METRIC in grid.metrics
        self.lead = _USUAL_METRIC if usual else next(iter(grid.metrics), "")
        self.judged = grid.metrics if named_metrics else [self.lead]
        # Novelty and its like are meant to disagree with accuracy, and would drown every axis.
        self.compared = [m for m in grid.metrics if named_metrics or grid.traits_of(m).accuracy]
        self.pairs = compare_conditions(grid)
        # A misread source is often the cause of the other warnings, so its notes lead.
        self.warnings = runs.notes + limitations(grid, self.pairs, self.lead or None)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that are written as CSV files and logged to W&B."""
        effects, outcomes = pd.DataFrame(columns=["axis"]), []
        if self.lead:
            effects = pd.concat([self.effects.by_axis.assign(data=""), self.effects.by_data])
            effects = effects[self.effects.by_data.columns].reset_index(drop=True)
            outcomes = self.claims or self.opening
        claims = claims_table(self.grid, outcomes)
        tables = [self.runs.frame(), pairs_table(self.pairs), effects, claims]
        tables += [groups_table(self.runs), fits_table(self.runs)]
        return dict(zip(TABLES, tables, strict=True))

    @cached_property
    def conditions(self) -> list[int]:
        """Those of the leading metric."""
        return self.grid.conditions_of([self.lead])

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
        """The models that have a result, by mean rank."""
        ranked = np.flatnonzero(~np.isnan(self.ranks).all(axis=0))
        return list(ranked[np.argsort(np.nanmean(self.ranks[:, ranked], axis=0), kind="stable")])

    @cached_property
    def boards(self) -> list[Board]:
        columns = leaderboards.protocol_columns(self.grid, self.conditions)
        return [leaderboards.build_board(self.grid, part, self._gaps) for part in columns]

    @cached_property
    def metric_boards(self) -> list[Board]:
        columns = leaderboards.metric_columns(self.grid, self.references)
        return [leaderboards.build_board(self.grid, part, self._gaps) for part in columns]

    @cached_property
    def effects(self) -> Effects:
        pairs = leading_pairs(self.grid, self.pairs, self.lead, self.compared)
        tested = with_order_tests(pairs, self._standings)
        return Effects(self.grid, tested, list(self.data_sets), len(self.order))

    @cached_property
    def winners(self) -> Winners:
        return find_winners(self.grid, self.conditions, self.boards, self._standings)

    @cached_property
    def winners_by_data(self) -> dict[str, Winners]:
        families = sum(len(conditions) > 1 for conditions in self.data_sets.values())
        return {
            data: find_winners(self.grid, conditions, self.boards, self._standings, families or 1)
            for data, conditions in self.data_sets.items()
        }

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
        return self._judge_asked(
            sorted(self.asked, key=lambda claim: place.get(claim[1], len(place)))
        )

    def _judge_asked(self, claims: Sequence[Claim]) -> list[Judgement]:
        """As one family. A settled claim was a family of its own in its sweep, and stays one."""
        alone = [c for c in claims if c in self.settling or c[::-1] in self.settling]
        rest = [claim for claim in claims if claim not in alone]
        outcomes = dict(zip(rest, self.judge(rest), strict=True))
        return [self.judge([c])[0] if c in alone else outcomes[c] for c in claims]

    @cached_property
    def rivals(self) -> list[str]:
        return [self.grid.models[model] for model in self.order[:_MOST_RIVALS]]

    @cached_property
    def duels(self) -> dict[Claim, Judgement]:
        """Every claim among the best models, each judged as if it alone had been asked for."""
        duels = {claim: self.judge([claim])[0] for claim in permutations(self.rivals, 2)}
        # A page must not give one claim two verdicts, so those asked for keep their family.
        for outcome in (
            self._judge_asked([(rival, model) for model, rival in self.asked]) + self.claims
        ):
            duels[outcome.model, outcome.rival] = outcome
        return duels

    @cached_property
    def own_models(self) -> list[str]:
        return [name for name in self.rivals if plain_name(name) not in built_in_traits()]

    @cached_property
    def opening(self) -> list[Judgement]:
        """The claim that a reader most likely came with, where none was asked for.

        That is their own model against LightGCN, or else the best against the runner-up.
        """
        if len(self.rivals) < 2:
            return []
        own = self.own_models
        model = (own or self.rivals)[0]
        others = [name for name in self.rivals if name != model]
        usual = [name for name in others if own and name.lower() == _USUAL_RIVAL]
        return [self.duels[model, (usual or others)[0]]]

    @cached_property
    def settled(self) -> dict[Claim, Judgement]:
        """The claims that a sweep added seeds for."""
        return {claim: self.judge([claim])[0] for claim in self.settling} if self.lead else {}

    @cached_property
    def main_conditions(self) -> list[list[int]]:
        """The columns of the main table, by data set: the named metrics, or else the usual ones."""
        grid, cutoff = self.grid, self.lead.partition("@")[2]
        usual = [name for name in (f"recall@{cutoff}", self.lead) if name in grid.metrics]
        standard = {metric.name for metric in with_standard()}
        added = [
            m
            for m in grid.metrics
            if family(m) not in standard and m.partition("@")[2] in (cutoff, "")
        ]
        names = grid.metrics if self.named_metrics else list(dict.fromkeys(usual + added))
        protocols = map(grid.protocol_of, self.references)
        return [grid.with_results([grid.condition(p, name) for name in names]) for p in protocols]

    def board_of(self, conditions: list[int]) -> Board:
        return leaderboards.build_board(self.grid, conditions, self._gaps)

    def judge_in(self, condition: int, claims: Sequence[Claim]) -> list[Judgement]:
        return Judge(self.grid, [condition], self._gaps, self.margin)(claims)

    @property
    def many_protocols(self) -> bool:
        return len(self.conditions) > leaderboards.MAX_COLUMNS

    def winners_among(self, conditions: list[int], families: int) -> Winners:
        boards = [self.board_of(conditions)]
        return find_winners(self.grid, conditions, boards, self._standings, families)

    @property
    def _gaps(self) -> dict[int, Gaps]:
        return self._measured[0]

    @property
    def _standings(self) -> dict[int, Standings]:
        return self._measured[1]

    @cached_property
    def _measured(self) -> tuple[dict[int, Gaps], dict[int, Standings]]:
        """Both at once, so that each run's users are read once."""
        boards = leaderboards.metric_columns(self.grid, self.references)
        with_gaps = {*self.grid.conditions_of(self.judged), *(c for board in boards for c in board)}
        ordered = set(self.grid.conditions_of([self.lead, *self.compared]))
        gaps, standings = {}, {}
        for condition, evidence in read_evidence(self.grid, with_gaps | ordered):
            if condition in with_gaps:
                measured = measure_gaps(evidence)
                gaps[condition] = with_shares(measured, self.grid, condition, self.settling)
            if condition in ordered:
                standings[condition] = measure_standings(evidence)
        return gaps, standings

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.grid, self.grid.conditions_of(self.judged), self._gaps, self.margin)
