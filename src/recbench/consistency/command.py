"""The command's released name. Like `__main__`, it is a way in, and nothing here imports it."""

from recbench.analyse import main, report_sweep

__all__ = ["main", "report_sweep"]
