"""What a run records of its model's code and files, so that the report tells variants apart."""

from collections.abc import Mapping
from typing import Any

from recbench.models.settings import ModelSettings
from recbench.plugins.inputs import without_doubt
from recbench.plugins.user_files import path_of, shown
from recbench.runs.result import Provenance
from recbench.training.loading import model_class, model_digest
from recbench.training.named_files import named_files, named_paths


def model_provenance(
    model: ModelSettings,
    params: dict[str, Any],
    named_before: Mapping[str, str],
    inputs: Mapping[str, str],
) -> Provenance:
    """None of it follows recbench's own files, so an upgrade leaves a model what it was."""
    cls = model_class(model)
    if model.built_in:
        code = {"class": f"recbench.{cls.__name__}"}
        return Provenance(revision=cls.revision, code=code, files={})
    named = named_paths(model, [model.params, model.space])
    used = {
        shown(name): known
        for name, digest in sorted(inputs.items())
        if (known := without_doubt(digest)) and path_of(name).resolve() not in named
    }
    modules = {name: digest for name, digest in used.items() if name.endswith(".py")}
    files = {name: digest for name, digest in used.items() if name not in modules}
    # A file that changed during the fit may be one that the model writes.
    files |= {k: v for k, v in named_files(model, params).items() if named_before.get(k) == v}
    own = model_digest(model)
    return Provenance(
        revision=cls.revision, code={"class": own, **modules} if own else None, files=files
    )
