"""The sweeper of recbench. Every Hydra application imports this file, so it imports little."""

import sys
from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class FitSweeper(Sweeper):
    """Checks a sweep, hands the launcher one job per fit, and ends with the report."""

    def __init__(self, params: Any = None, task: str | None = None) -> None:
        """The plan reads `params` itself, since each study has its own. Jobs read `task`."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.hydra_context, self.config = hydra_context, config
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        from recbench.config.plan import plan_of_sweep

        assert self.config and self.launcher and self.hydra_context
        plan = plan_of_sweep(self.config, arguments)

        from recbench.execution.multirun import (
            run_sweep,  # late, so that typos do not wait for pandas
        )

        if status := run_sweep(plan, self.launcher, self.config):
            # Hydra has no other way to give a status, and calls this only if the sweeper returns.
            self.hydra_context.callbacks.on_multirun_end(
                config=self.config, config_name=self.config.hydra.job.config_name
            )
            sys.exit(status)
