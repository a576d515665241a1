import textwrap

import pytest


@pytest.fixture
def user_conf(tmp_path):
    """Write a file into a user's config folder, and return the folder."""
    folder = tmp_path / "my conf"

    def write(name, text):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return folder

    return write
