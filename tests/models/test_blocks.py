import torch

from recbench.models.kernels.blocks import order_by_user


def test_short_histories_stay_whole_and_a_long_one_is_spread_over_the_epoch():
    lengths = torch.tensor([8] * 500 + [2000] + [8] * 500)
    users = torch.repeat_interleave(lengths)
    torch.manual_seed(0)
    order = order_by_user(users)
    assert sorted(order.tolist()) == list(range(len(users)))
    stretches = users[order].unique_consecutive()
    assert sorted(stretches[stretches != 500].tolist()) == [*range(500), *range(501, 1001)]
    assert max((batch == 500).sum() for batch in users[order].split(2000)) < 1000
