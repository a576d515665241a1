"""What `--help` and `--cfg` print."""

import textwrap
from collections.abc import Iterator, Sequence

import yaml

from recbench.config.automatic import Automatic
from recbench.config.composer import Composer
from recbench.config.expansion import expand, first_cell
from recbench.config.jobs import build_job
from recbench.config.overrides import read_overrides
from recbench.config.tree import Tree, leaves
from recbench.config.tuned_files import TunedFiles
from recbench.errors import RecbenchError

_HELP = """\
recbench: which conclusions about top-N recommenders survive a change of evaluation protocol?

Usage: recbench [-m] [KEY=VALUE ...] [--config-dir DIR] [--cfg job]

Examples:
  recbench data=ml100k split=to_ls model=lightgcn model.lr=0.01   one run
  recbench -m split=ro_rs,to_ls model=lightgcn,enmf               a sweep, then its report
  recbench study=quick data=file data.path=clicks.csv             a first look at your data
  recbench study=sampling data=ml1m hydra/launcher=slurm          a study on a cluster
  python -m recbench.inspect data=file data.path=clicks.csv       how it is read, and what suits it
  python -m recbench.check --config-dir mine model=cosine         test a model of your own
  python -m recbench.export data=ml1m split=to_ls out=DIR         a split, for another tool
  python -m recbench.consistency SWEEP_DIR                        a report of earlier runs
  python -m recbench.tuned SWEEP_DIR                              keep what a search found
  python -m recbench.recommend RUN_DIR --out recs.csv             lists from a run with save=all

Choices, with the default in brackets:
{groups}

Common keys:
  seed=0  cutoffs=[10]  cache=true  tuned=true  trainer.max_epochs  trainer.patience
  refit=auto  save=none  "settle.claim=a>b"
  data.path  data.min_rating  data.columns.user  data.features.path  model.lr  model.dim
  hydra.run.dir=DIR  hydra.sweep.dir=DIR  hydra.launcher.n_jobs=N

Options:
  -m, --multirun     run every combination of a,b,c  range(3)  glob(core*)
  --config-dir DIR   add a folder of your own configs, models and tuned settings
  -c, --cfg job      print every key and its value, and run nothing (also: hydra, all)
  -p, --package KEY  with --cfg, print only that part
  -i, --info         show where Hydra finds each config, and its plug-ins
  -sc install=bash   print the shell completion, for eval (also: zsh, fish)
  --config-name NAME, --hydra-help, --version

Environment:
  RECBENCH_DATA_DIR   where named data sets are kept
  RECBENCH_CACHE_DIR  where splits and fits are kept (default: multirun/.cache)
"""


def help_text(composer: Composer) -> str:
    defaults = composer.compose([]).choices
    groups = ("data", "filter", "split", "sampling", "model", "search", "study", "logger")
    options = {group: composer.options(group) for group in (*groups, "hydra/launcher")}
    lines = [
        textwrap.fill(
            " ".join(f"[{name}]" if name == defaults[group] else name for name in names),
            width=96,
            initial_indent=f"  {group + '=':<16}",
            subsequent_indent=" " * 18,
        )
        for group, names in options.items()
    ]
    return _HELP.format(groups="\n".join(lines))


def config_text(
    composer: Composer, arguments: Sequence[str], part: str, package: str | None
) -> str:
    """One YAML document per distinct job, with the tuned values that it would use."""
    hydra = first_cell(composer, read_overrides(arguments)).raw["hydra"]
    node = {"hydra": {key: value for key, value in hydra.items() if "help" not in key}}
    trees = _job_trees(composer, arguments)
    documents = [
        yaml.safe_dump(
            _part(tree | node if part == "all" else tree, package),
            sort_keys=False,
            allow_unicode=True,
        )
        for tree in trees
    ]
    return "---\n".join(dict.fromkeys(text.removesuffix("...\n") for text in documents))


def _job_trees(composer: Composer, arguments: Sequence[str]) -> Iterator[Tree]:
    files = TunedFiles(composer.config_dirs)
    for config in expand(composer, read_overrides(arguments)):
        try:
            params = build_job(composer, config, Automatic(), files).model.params
        except RecbenchError:
            params = {}  # an unfinished config is shown too: that is how its keys are looked up
        yield {**config.values, "model": {**config.values.get("model", {}), **params}}


def _part(tree: Tree, package: str | None) -> object:
    if not package or package == "_global_":
        return tree
    if not any(f"{key}.".startswith(f"{package}.") for key in leaves(tree)):
        raise RecbenchError(f"The config has no part named {package}.")
    for key in package.split("."):
        tree = tree[key]
    return tree
