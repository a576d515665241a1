"""Everything that a command asks for, checked before any work starts."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from recbench.built_in import BUILT_IN
from recbench.config.automatic import Automatic, decisions
from recbench.config.composer import Composed, Composer
from recbench.config.expansion import expand, first_cell
from recbench.config.jobs import build_job
from recbench.config.launch import Launch, read_launch
from recbench.config.overrides import quote, read_overrides
from recbench.config.search_path import config_dirs_of, find_plug_ins
from recbench.config.tuned_files import TunedFiles
from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.notes import Note
from recbench.phrases import listed


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]  # all distinct
    overrides: dict[str, tuple[str, ...]]  # for Hydra and without its own keys, by Job.identity
    launch: Launch
    is_study: bool
    config_dirs: tuple[Path, ...]
    notes: list[Note]
    composer: Composer
    arguments: Sequence[str]
    tuned_files: TunedFiles

    @property
    def may_skip(self) -> bool:
        """Whether jobs that their data cannot give are left out, and are no mistake."""
        return self.is_study or len({job.data.label for job in self.jobs}) > 1

    def with_seeds(self, seeds: Sequence[int]) -> "Plan":
        """The same sweep at other seeds, into the same folder."""
        others = [line for line in self.arguments if line.lstrip("+").partition("=")[0] != "seed"]
        arguments = [*others, f"seed={','.join(map(str, seeds))}"]
        plan = plan_with(self.composer, arguments, True, self.tuned_files)
        return replace(plan, launch=self.launch)


def make_plan(
    arguments: Sequence[str], multirun: bool = False, config_dirs: Sequence[str | Path] = ()
) -> Plan:
    if config_dirs:
        return plan_with(Composer(config_dirs), arguments, multirun)
    files = [*BUILT_IN.glob("*.yaml"), *BUILT_IN.glob("*/*.yaml")]
    state = Path.cwd(), *(file.stat().st_mtime_ns for file in files)
    return plan_with(_built_in_composer(state), arguments, multirun)


@lru_cache(maxsize=1)
def _built_in_composer(state: tuple[object, ...]) -> Composer:
    """Kept while the folder and the files are the same, for those who call the API in a loop."""
    return Composer()


def plan_of_sweep(config: DictConfig, arguments: Sequence[str]) -> Plan:
    """From what Hydra hands to a sweeper."""
    composer = Composer(config_dirs_of(config.hydra), config.hydra.job.config_name)
    hydra_lines: Any = OmegaConf.to_container(config.hydra.overrides.hydra)
    return plan_with(composer, [*hydra_lines, *arguments], multirun=True)


def plan_with(
    composer: Composer, arguments: Sequence[str], multirun: bool, files: TunedFiles | None = None
) -> Plan:
    find_plug_ins(composer.config_dirs)
    overrides = read_overrides(arguments)
    first = first_cell(composer, overrides)
    launch = read_launch(composer, first, multirun)
    if not launch.is_sweep:
        _refuse_sweeps(overrides)
    is_study = bool(first.choices.get("study"))
    configs = list(expand(composer, overrides))
    notes = list(_shadowed(composer.config_dirs, [first, *configs]))
    if is_study and 0 < len(kept := list(filter(_can_be_corrected, configs))) < len(configs):
        configs = kept
        notes.append(
            Note(
                "skipped_jobs",
                "Skipping sampling.correction=mle under popularity: it needs uniform draws.",
            )
        )
    automatic = Automatic.of(configs)
    files = files or TunedFiles(composer.config_dirs)
    built = [(config, build_job(composer, config, automatic, files)) for config in configs]
    jobs, lines = {}, {}
    for config, job in built:
        identity = job.identity
        jobs[identity], lines[identity] = job, config.overrides
    notes += [*_partly_applied(overrides, built), *decisions(built)]
    if not launch.is_sweep and any(job.settle.claim for job in jobs.values()):
        raise RecbenchError("settle.claim needs a sweep over its two models. Add -m model=A,B.")
    if all(job.sampling.distribution == "full" for job in jobs.values()):
        notes += [
            Note.warning(
                "idle_key",
                f"{key} has no effect under full ranking. Add sampling=uni100 to sample.",
            )
            for key in (override.key_or_group for override in overrides)
            if key.startswith("sampling.")
        ]
    return Plan(
        list(jobs.values()),
        lines,
        launch,
        is_study,
        composer.config_dirs,
        notes,
        composer,
        arguments,
        files,
    )


def _refuse_sweeps(overrides: Sequence[Override]) -> None:
    for override in overrides:
        if override.is_sweep_override():
            key = override.get_key_element()
            message = f"{key} has several values. To sweep over them, add -m."
            if key.endswith((".path", ".name")) or ".columns." in key:
                text = ",".join(value.strip('"') for value in override.sweep_string_iterator())
                line = shlex.quote(f"{key}={quote(text)}")
                message += f" If the comma is part of the name, type: {line}"
            elif key in ("cutoffs", "metrics") or ".space." in key:
                values = ",".join(override.sweep_string_iterator())
                message = f"{key} takes a list. Type: {shlex.quote(f'{key}=[{values}]')}"
            raise RecbenchError(message)


def _partly_applied(
    overrides: Sequence[Override], built: Sequence[tuple[Composed, Job]]
) -> Iterator[Note]:
    for key in dict.fromkeys(o.key_or_group for o in overrides if not o.is_delete()):
        if key.startswith("model."):
            without = [
                job.model.name
                for config, job in built
                if not any(f"{name}.".startswith(f"{key}.") for name in config.assigned)
            ]
            if names := listed(list(dict.fromkeys(without))):
                yield Note("idle_key", f"{key} does not apply to {names}.")


def _can_be_corrected(config: Composed) -> bool:
    sampling = config.raw["sampling"]
    return (sampling.get("distribution"), sampling.get("correction")) != ("popularity", "mle")


def _shadowed(config_dirs: Sequence[Path], configs: Sequence[Composed]) -> Iterator[Note]:
    """Refuse to run a built-in config in place of the user's. Warn of those not in use."""
    used = {f"{name}.yaml" for config in configs for name in config.files} - {"config.yaml"}
    asked = (config.raw.get("metrics") for config in configs)
    used |= {f"metric/{name}.yaml" for names in asked if isinstance(names, list) for name in names}
    for folder in config_dirs:
        for built_in in sorted(BUILT_IN.rglob("*.yaml")):
            name = built_in.relative_to(BUILT_IN).as_posix()
            theirs = folder / name
            if name.startswith("tuned/") or not theirs.is_file() or theirs.samefile(built_in):
                continue
            message = f"{theirs} is shadowed by the built-in {name}, and is never read. Rename it."
            if name in used:
                raise RecbenchError(message)
            yield Note.warning("shadowed_config", message)
