import numpy as np
import pandas as pd
import pytest

from recbench.data.frames import FrameRows
from recbench.errors import RecbenchError
from tests.data.configs import data_settings, filter_settings, make_split, split_settings
from tests.data.logs import everything

FRAME = pd.DataFrame(
    {"user": np.arange(40) % 3, "item": np.arange(40) % 17, "time": 1_700_000_000 + np.arange(40)}
)
DATES = pd.to_datetime(FRAME["time"], unit="s")


def prepared(frame):
    return FrameRows(frame).prepare(data_settings(), filter_settings(), split_settings())


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype(float),
        FRAME.astype(str),
        FRAME.astype("category"),
        FRAME.astype("Int64"),
        FRAME.set_index(["user", "item"]),
        FRAME.set_axis(range(3), axis=1),
        FRAME.assign(item=[str(item) if item % 2 else item for item in FRAME["item"]]),
        FRAME.assign(time=DATES),
        FRAME.assign(time=DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    ],
)
def test_a_frame_gives_what_its_file_gives(file, frame):
    before = frame.copy()
    assert everything(prepared(frame)) == everything(make_split(path=file(FRAME.to_csv())))
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(user=FRAME["user"].where(FRAME.index != 4)), r"row 5: the user .* empty"),
        (FRAME.assign(time=DATES.where(FRAME.index != 4)), r"row 5: the timestamp .* empty"),
        (FRAME.assign(item=FRAME["item"] + 2.0**60), "lost digits"),
        (FRAME.assign(user=[[1, 2]] * 40), "one plain value"),
        (FRAME.head(0), "empty"),
        (pd.DataFrame(), "empty"),
    ],
)
def test_refusals(frame, message):
    with pytest.raises(RecbenchError, match=message):
        prepared(frame)


def test_a_categorical_column_is_read_as_its_values_are():
    frame = FRAME.assign(rating=pd.Categorical(["4,5", "2,5"] * 20))
    split = FrameRows(frame).prepare(
        data_settings(min_rating=3), filter_settings(), split_settings()
    )
    assert split.counts["dropped_rating"] == 20
    with pytest.raises(RecbenchError, match="lost digits"):
        prepared(FRAME.assign(item=pd.Categorical(np.float32(2**24 + FRAME["item"]))))


def test_a_single_precision_rating_meets_a_threshold_that_it_equals():
    frame = FRAME.assign(rating=np.where(FRAME.index < 30, 3.1, 3).astype(np.float32))
    split = FrameRows(frame).prepare(
        data_settings(min_rating=3.1), filter_settings(), split_settings()
    )
    assert split.counts["dropped_rating"] == 10
