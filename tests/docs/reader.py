"""A reader who follows a page from top to bottom, in a clone that is the current folder."""

import shutil
from pathlib import Path

from recbench.config.plan import make_plan
from tests.docs.commands import carry_out, execute
from tests.docs.pages import ROOT, read_blocks
from tests.docs.shell import Shell
from tests.docs.small import small_log


class Reader:
    def __init__(self, sweep):
        """`sweep` is a finished one, for the pages that speak of the reader's earlier runs."""
        self._sweep = sweep
        self._shell = Shell()
        self._namespace = {}
        for folder in ("examples", "benchmarks"):
            shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns(".*"))
        for table in ROOT.glob("multirun/*/results.csv"):
            copy = table.relative_to(ROOT)
            copy.parent.mkdir(parents=True)
            shutil.copyfile(table, copy)

    def follow(self, page):
        for block in read_blocks(page):
            try:
                self._supply(block.text)
                self._do(block)
            except Exception as error:
                error.add_note(f"{page.name}, line {block.line}: {block.text}")
                raise

    def _supply(self, text):
        """What the reader is taken to have."""
        inputs = {
            "clicks.csv": _write_log,
            "~/logs/été (2024).csv": lambda path: _write_log(path, user="Customer ID"),
            "items.csv": _write_items,
            "Books.csv": _write_items_first,
            "my-split": _export,
            "multirun/SWEEP": self._copy_sweep,
            "offline-run-": lambda path: Path(f"multirun/old/wandb/{path}1").mkdir(parents=True),
        }
        for name in text.partition("for name in ")[2].partition(";")[0].split():
            _write_log(Path(f"{name}.csv"))
            _write_items(Path(f"{name}-items.csv"))
        for name, write in inputs.items():
            if name in text and not (path := Path(name).expanduser()).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write(path)

    def _copy_sweep(self, path):
        shutil.copytree(self._sweep, path)

    def _do(self, block):
        if block.language == "sh":
            for words in self._shell.calls(block.text):
                carry_out(words)
        elif block.path:
            _save(block.path, block.text)
        elif block.language == "python":
            exec(block.text, self._namespace)
        elif block.language == "csv":
            Path("shown.csv").write_text(block.text)
            execute(["python", "-m", "recbench.consistency", "shown.csv"])
        else:
            assert block.language in ("text", "mermaid"), "no check is known for this language"


def _save(path, text):
    """Write a file that the page shows. One that is laid out as a config must compose."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if path.suffix == ".yaml" and len(path.parts) == 3:
        folder, group, _ = path.parts
        line = f"metrics=[{path.stem}]" if group == "metric" else f"{group}={path.stem}"
        assert make_plan([line], config_dirs=[folder]).jobs


def _write_log(path, **names):
    small_log().rename(columns=names).to_csv(path, index=False)


def _write_items(path):
    items = small_log()[["item"]].drop_duplicates()
    numbers = items["item"].str[1:].astype(int)
    genres, titles = numbers.map(lambda n: f"g{n % 3}|all"), numbers.map(lambda n: f"part w{n % 7}")
    items.assign(genres=genres, title=titles).to_csv(path, index=False)


def _write_items_first(path):
    small_log()[["item", "user", "rating", "timestamp"]].to_csv(path, index=False, header=False)


def _export(path):
    execute(["python", "-m", "recbench.export", "data=ml100k", "split=ro_rs", f"out={path}"])
