"""Try a model of your own for a few epochs, and say which parts of the contract it breaks.

    python -m recbench.check --config-dir mine model=cosine

It takes the keys of `python -m recbench`, so it also checks metrics=[...] and a split of your own.
"""

import argparse
from collections.abc import Callable, Sequence

from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from recbench.exit_status import describe, exit_status
from recbench.imports import importing_torch
from recbench.job import Job
from recbench.models.settings import EXTERNAL
from recbench.phrases import counted, printable


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m recbench.check",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="+", metavar="KEY=VALUE")
    parser.add_argument(
        "-cd", "--config-dir", action="append", default=[], help="a folder of your own configs"
    )
    given = parser.parse_intermixed_args(argv)
    return exit_status(lambda: _check_all(given.settings, given.config_dir))


def _check_all(settings: Sequence[str], config_dirs: Sequence[str]) -> int:
    jobs = make_plan(["model=pop", *settings], True, config_dirs).jobs
    if any(job.model.target == EXTERNAL for job in jobs):
        raise RecbenchError("model=external has no code to check. Run it to see its lists counted.")
    from recbench.execution.checks import check_models, check_protocols  # slow to import

    check_protocols(jobs)
    check_models(jobs)
    failed = sum(map(_check, jobs))
    print(f"{counted(failed, 'check')} failed." if failed else "All checks passed.")
    return 1 if failed else 0


def _check(job: Job) -> int:
    """Returns how many have failed."""
    from recbench.data.prepare import prepare

    with importing_torch():
        from recbench.checking.contract import Contract

    print(printable(f"{job.model.name} on {job.labels['data']}, {job.labels['split']}"))
    split, failed = prepare(job.data, job.filter, job.split, None), 0

    def same_parts() -> str | None:
        if prepare(job.data, job.filter, job.split, None).fingerprint != split.fingerprint:
            return "Two calls differ. Draw from np.random.default_rng(seed)."
        return None

    if not job.split.built_in:
        failed += not _passes("One seed gives one split", same_parts)
    for number, (promise, check) in enumerate(Contract(job, split).checks()):
        if not _passes(promise, check):
            failed += 1
            if number == 0:
                break
    return failed


def _passes(promise: str, check: Callable[[], str | None]) -> bool:
    try:
        fault = check()
    except Exception as error:
        fault = describe(error)
    print(f"  {'FAILED' if fault else 'ok':<8}{promise}.", flush=True)
    if fault:
        print(f"{'':10}{printable(fault)}")
    return not fault
