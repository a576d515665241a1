"""Every code block of the manual is run, on small synthetic data.

A new command needs no new test. If it reads a file of the reader's, name that in `Reader._supply`.
"""

import pytest

from tests.docs.pages import PAGES, ROOT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the API's, about the tiny data


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page_can_be_followed(reader, page):
    reader.follow(page)
