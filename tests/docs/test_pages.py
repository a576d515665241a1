"""Every code block of the manual is run, on small synthetic data.

A new command needs no new test. If it reads a file of the reader's, name that in `Reader._supply`.
"""

from pathlib import Path

import pytest

from recbench import RecbenchError
from tests.docs.pages import PAGES, ROOT, read_blocks

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the API's, about the tiny data


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page_can_be_followed(reader, page):
    reader.follow(page)


def write_page(text):
    page = Path("page.md")
    page.write_text(text)
    return page


def test_commands_are_found_in_every_kind_of_block_and_really_run(reader):
    page = write_page(
        "```sh\nrecbench model=pop \\\n  hydra.run.dir=a  # one run\ncp -r a b\n```\n\n"
        "    a/\n      result.json\n\n"
        "1. In a list, whose text\n   goes on:\n\n       cp -r b c && cp -r c d\n\n"
        "```python\nimport recbench\nrecbench.load_runs('d').to_csv('runs.csv')\n```\n"
    )
    assert [block.line for block in read_blocks(page)] == [2, 4, 13, 16]
    reader.follow(page)
    assert ",pop,0,ok," in Path("runs.csv").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("    recbnch model=pop", "command not found"),
        ("    recbench model=pop model.lrr=1", "Unknown key model.lrr"),
        ("    recbench -m model=pop seed=range(2)", "syntax error"),  # bash needs quotes here
        ("    recbench data=file data.path=gone.csv model=pop", "gone.csv"),
        ("    recbench data=ml100k model=bprmf model.lr=1e30", "diverged"),  # only a run can tell
        ("    recbench study=grid hydra/launcher=slurm hydra.launcher.gone=gpu", "gone"),
        ("    python -m recbench.gone", "No module named recbench.gone"),
        ("    python -m recbench.consistency multirun/SWEEP --claim 'ease>gone'", "gone"),
        ("    python -m recbench.consistency wandb://ENTITY/PROJECT --gone", "--gone"),
        ("    python benchmarks/growth.py --gone", "--gone"),
        ("    pip install -e '.[gone]'", "gone"),
        ("```python\nimport recbench\nrecbench.gone\n```", "no attribute 'gone'"),
        ("```yaml\n# mine/data/shop.yaml\ndefaults: [gone]\n```", "gone"),
    ],
)
def test_a_broken_block_fails_with_its_place(reader, capfd, text, cause):
    with pytest.raises((AssertionError, RecbenchError, ImportError, AttributeError)) as failure:
        reader.follow(write_page(text))
    assert cause in str(failure.value) + capfd.readouterr().err
    assert failure.value.__notes__[-1].startswith("page.md, line ")
