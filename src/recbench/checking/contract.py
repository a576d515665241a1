"""Each check gives the fault that it has found, or None. One that does not apply is left out."""

import inspect
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from recbench.checking.devices import host_faults
from recbench.data.split import Split
from recbench.evaluation.blocks import ByCase, checked_scores
from recbench.evaluation.evaluate import ranked
from recbench.evaluation.results import measure
from recbench.job import Job
from recbench.models.bases.base import GradientModel, Recommender
from recbench.models.bases.estimator import Estimator
from recbench.models.bases.own_negatives import SamplesNegatives
from recbench.models.bases.sequence import SequenceModel
from recbench.saving.scoring import to_arrays, to_weights
from recbench.training.fit_data import FitData
from recbench.training.fitting import Fit, fit, new_model
from recbench.training.runtime import isolated, pick_device, seed_stage
from recbench.training.scoring import sample_scores, scoring_after

_EPOCHS = 4
_USERS = 16
_ALIKE = 0.95  # a correlation. Solving for a user's vector again gives nearly the same one
_BACKWARDS = 0.4  # chance is a half
_NOT_LEARNED = {*vars(LightningModule()), "used_loss", "log_calls", "fuses_adam"}

Check = Callable[[], str | None]


class Contract:
    def __init__(self, job: Job, split: Split) -> None:
        self._job, self._split = job, split
        self._data = FitData.of(split, job.split.validates)
        self._device = pick_device(job.trainer.accelerator)
        self._users = torch.as_tensor(split.train.users).unique()[:_USERS].long().to(self._device)

    def checks(self) -> Iterator[tuple[str, Check]]:
        """The others need the first to have passed."""
        yield "It fits, and gives a finite score for each user and item", self._shapes
        model = self._fit.model
        yield "A user's scores depend on that user alone", self._steady_scores
        if isinstance(model, GradientModel):
            yield "Its loss falls", self._falling_loss
            yield "It does not learn to avoid a user's own items", self._right_way_round
        if isinstance(model, SamplesNegatives) and model.has_own_negatives:
            yield "Its negatives are mostly outside the user's history", self._negatives
        yield "One seed gives one result", self._one_result
        if model.reads_histories():
            yield "It scores a history as it scores its user", self._same_history
        if isinstance(model, SequenceModel):
            yield "It does not look ahead", self._no_look_ahead
        if not isinstance(model, Estimator):
            yield "Its tensors are on its device", self._right_device
        yield "It can be saved and loaded", self._saving
        if self._job.metrics:
            yield "The metrics give a number for each case, or one in all", self._metrics

    @cached_property
    def _fit(self) -> Fit:
        return self._fitted()

    def _fitted(self, **changes: Any) -> Fit:
        short = {"max_epochs": _EPOCHS, "patience": _EPOCHS, "valid_every": _EPOCHS}
        trainer = self._job.trainer.model_copy(update=short | changes)
        return fit(self._job.model, self._data, trainer, self._job.seed)

    def _unfitted(self) -> Recommender:
        return new_model(self._job.model, self._data, self._device, self._job.seed)

    def _scores(self, model: Recommender, users: Tensor | None = None) -> Tensor:
        with scoring_after(model, self._data) as score:
            users = self._users if users is None else users
            return checked_scores(score, users, self._split.n_items).clone()

    def _shapes(self) -> str | None:
        self._scores(self._fit.model)
        return None

    def _steady_scores(self) -> str | None:
        model, scores = self._fit.model, self._scores(self._fit.model)
        if not _close(scores, self._scores(model)):
            return "Two calls of score differ. Apply dropout and noise only if self.training."
        if not _close(scores[-2:].flip(0), self._scores(model, self._users[-2:].flip(0))):
            return "The scores change with the other users that are scored at the same time."
        if "among" in inspect.signature(model.score).parameters:
            items = torch.tensor([2, 0, 2], device=self._device) % self._split.n_items
            with scoring_after(model, self._data):
                some = model.score(self._users, among=items)  # type: ignore[call-arg]
            if not _close(scores[:, items], some):
                return "score(users, among) must give the columns of score(users) for those items."
        return None

    def _same_history(self) -> str | None:
        model, train = self._fit.model, self._fit.model.interactions
        histories = model.train_histories(self._users)
        with model.scoring() as score:
            own = checked_scores(score, self._users, train.n_items).clone()
            read = checked_scores(
                ByCase(lambda _: model.score_histories(histories)), self._users, train.n_items
            )
        own, read = (scores - scores.mean(1, keepdim=True) for scores in (own, read))
        alike = torch.cosine_similarity(own, read) > _ALIKE
        if (alike | (own == read).all(1)).float().mean() >= 0.5:
            return None
        return "For a user's own train items, score_histories must order the items as score does."

    def _falling_loss(self) -> str | None:
        losses = [row["loss"] for row in self._fit.record.history if row["loss"] is not None]
        pairs = zip(self._fit.model.parameters(), self._unfitted().parameters(), strict=False)
        if not losses or all(torch.equal(*pair) for pair in pairs):
            return "No weight has changed. The loss must be computed from the model's parameters."
        if losses[-1] >= losses[0]:
            return (
                f"It went from {losses[0]:.4g} to {losses[-1]:.4g} in {len(losses)} epochs. Check "
                "its sign, or lower model.lr."
            )
        return None

    def _right_way_round(self) -> str | None:
        model = self._fit.model
        places = self._scores(model).argsort(dim=1, stable=True).argsort(dim=1)
        own = model.interactions.histories(self._users).pick(places).float().mean()
        if (share := float(own) / (self._split.n_items - 1)) >= _BACKWARDS:
            return None
        return (
            f"A user's train items beat only {share:.0%} of the catalogue. Check the sign of the "
            "loss, and that a higher score is a better one."
        )

    def _negatives(self) -> str | None:
        model = self._fit.model
        assert isinstance(model, SamplesNegatives)
        rows = model.interactions.histories(self._users)
        users = self._users[rows.rows]
        with isolated(self._device):
            drawn = model.checked_negatives(users, rows.items)
        share = float(model.interactions.has(users, drawn).float().mean())
        return f"{share:.0%} of them are train items of their user." if share > 0.5 else None

    def _one_result(self) -> str | None:
        again = self._scores(self._fitted().model)
        # A GPU adds in any order, and training magnifies that.
        if _close(self._scores(self._fit.model), again, 1e-5 if again.is_cpu else 0.02):
            return None
        if isinstance(self._fit.model, Estimator):
            return (
                "Two fits differ. Let it take `seed` or `random_state`. Threads that share their "
                "weights differ too: implicit's BPR needs num_threads: 1."
            )
        return (
            "Two fits differ. The global generators of torch, NumPy and Python are seeded, but not "
            "one of your own, such as np.random.default_rng(). Seed that from one of them."
        )

    def _no_look_ahead(self) -> str | None:
        model = self._fit.model
        assert isinstance(model, SequenceModel)
        length, n_items = min(8, model.max_length), self._split.n_items
        items = torch.arange(4 * length, device=self._device).view(4, length) % n_items

        def encoded(rows: Tensor) -> Tensor:
            seed_stage(0, 0)  # the same dropout
            return model.encode(rows)

        with isolated(self._device), torch.no_grad():
            for training in (True, False):
                model.train(training)
                for known in range(1, length):
                    other = torch.cat([items[:, :known], (items[:, known:] + 1) % n_items], dim=1)
                    if not _close(encoded(items)[:, :known], encoded(other)[:, :known]):
                        model.eval()
                        return (
                            "An output of encode changes with the items after its position, so "
                            "the model would train on its own targets. Use a causal mask."
                        )
        return None

    def _right_device(self) -> str | None:
        if self._device.type != "cpu":
            return None  # the fit has shown it
        with host_faults() as faults:
            self._scores(self._fitted(max_epochs=1, valid_every=1, limit_train_batches=1).model)
        return " ".join(faults) or None

    def _saving(self) -> str | None:
        model, twin = self._fit.model, self._unfitted()
        try:
            twin.load_state_dict(to_weights(to_arrays(model.state_dict())))
            if _close(sample_scores(model), sample_scores(twin)):
                return None
            fault = "A loaded copy scores differently."
        except Exception as error:
            fault = f"A copy cannot be loaded ({error})."
        fresh = vars(twin)
        lost = [
            k
            for k, v in vars(model).items()
            if k not in _NOT_LEARNED and k[0] != "_" and _differs(v, fresh.get(k))
        ]
        which = f" It loses {', '.join(f'self.{name}' for name in lost)}." if lost else ""
        return f"{fault}{which} Keep all that it learns in parameters or buffers."

    def _metrics(self) -> str | None:
        job = self._job
        with scoring_after(self._fit.model, self._data, self._split.test_cases) as score:
            tested = ranked(score, self._split, job.sampling, max(job.cutoffs), self._device)
        notes = measure(tested, job.cutoffs, job.metrics).notes
        return (
            " ".join(n.text for n in notes if n.code == "metric_left_out" and n.is_warning) or None
        )


def _differs(fitted: Any, fresh: Any) -> bool:
    try:
        return not (isinstance(fresh, type(fitted)) and torch.as_tensor(fitted == fresh).all())
    except Exception:  # they cannot even be compared
        return True


def _close(one: Tensor, other: Tensor, share: float = 1e-4) -> bool:
    """Within this share of the largest value."""
    return one.shape == other.shape and bool((one - other).abs().max() <= share * one.abs().max())
