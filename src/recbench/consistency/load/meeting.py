"""Put a run beside the runs of every label that could not have changed it.

A closed form has no epochs to stop, and an outside model is never refitted. Such a run takes the
labels of the runs that do depend on the axis, so it meets them all and adds no label of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from recbench.consistency.load.row import Row
from recbench.consistency.names import ordered_labels


def with_meetings(rows: Sequence[Row]) -> list[Row]:
    """A row may come back several times, each time in another cell."""
    return _spread(_spread(rows, "refit", lambda row: row.outside), "stopping", _has_no_epochs)


def _has_no_epochs(row: Row) -> bool:
    return row.record.fit.epochs == 0


def _spread(rows: Sequence[Row], axis: str, is_free: Callable[[Row], bool]) -> list[Row]:
    if len({row.labels[axis] for row in rows if axis in row.labels}) < 2:
        return list(rows)
    free = _free_rows(rows, axis, is_free)
    # By the other axes, and for all of them under None: each label, and the metric it monitors.
    hosts: dict[Hashable, dict[str, str | None]] = defaultdict(dict)

    def host(row: Row) -> None:
        for place in (_others(row, axis), None):
            hosts[place].setdefault(row.labels[axis], _monitor(row, axis))

    def labels_for(row: Row, place: Hashable) -> list[str]:
        wanted = _steered_by(row, axis)
        return [label for label, metric in hosts[place].items() if wanted in (None, metric)]

    for row, moves in zip(rows, free, strict=True):
        if not moves and axis in row.labels:
            host(row)
    guests = [row for row, moves in zip(rows, free, strict=True) if moves]
    for row in _chose_differently(guests, axis):
        host(row)
    order = {label: at for at, label in enumerate(ordered_labels(r.labels[axis] for r in guests))}
    alone = [row for row in guests if not labels_for(row, _others(row, axis))]
    # Where they have nobody to meet, they still share a label, with each other and with the rest.
    for row in sorted(alone, key=lambda r: (not _steered_by(r, axis), order[r.labels[axis]])):
        known, own = labels_for(row, None), row.labels[axis]
        if own in known or not labels_for(row, _others(row, axis)):
            label = own if own in known or not known else ordered_labels(known)[0]
            metric = hosts[None].setdefault(label, _monitor(row, axis))
            hosts[_others(row, axis)][label] = metric
    return [row for row, moves in zip(rows, free, strict=True) if not moves] + [
        replace(row, labels=row.labels | {axis: label})
        for row in guests
        for label in labels_for(row, _others(row, axis)) or [row.labels[axis]]
    ]


def _free_rows(rows: Sequence[Row], axis: str, is_free: Callable[[Row], bool]) -> list[bool]:
    """A failed run records no fit, so it goes by its model's other runs."""
    bound = {row.model for row in rows if row.ok and not is_free(row)}
    succeeded = {row.model for row in rows if row.ok}
    labels = defaultdict(set)
    for row in rows:
        labels[row.model].add(row.labels.get(axis))
    in_use = {row.labels.get(axis) for row in rows if row.ok and not is_free(row)}

    def moves(row: Row) -> bool:
        if row.ok or row.run is None:
            return is_free(row)
        if row.model in succeeded:
            return row.model not in bound
        # Nothing is known of this model, but its failure alone shall not make an axis.
        return len(labels[row.model]) == 1 and row.labels[axis] not in in_use

    return [axis in row.labels and moves(row) for row in rows]


def _monitor(row: Row, axis: str) -> str | None:
    return (row.record.protocol.stopping.metric or None) if axis == "stopping" else None


def _steered_by(row: Row, axis: str) -> str | None:
    """The metric by which a search chose the row's settings, which is part of a stopping label."""
    return _monitor(row, axis) if row.record.fit.search else None


def _chose_differently(rows: Sequence[Row], axis: str) -> list[Row]:
    """The searches whose winner shows that the label mattered, as trainer.valid_users can."""
    twins = defaultdict(list)
    for row in rows:
        if _steered_by(row, axis):
            twins[_others(row, axis), row.model, row.replicate].append(row)
    return [
        row
        for same in twins.values()
        if len({repr(row.record.fit.params) for row in same}) > 1
        and len({row.labels[axis] for row in same}) > 1
        for row in same
    ]


def _others(row: Row, axis: str) -> Hashable:
    return frozenset(item for item in row.labels.items() if item[0] != axis and item[1])
