"""One tree as rules that a person can read."""

import numpy as np

from .._estimators.member import Member
from .._formulas.domain import as_integer
from .._trees.layout import TreeArrays
from ._conditions import Conditions, Reachable, quote


def to_text(member: Member, *, max_depth: int | None = None) -> str:
    """Write one decision tree of a committee as rules, in the table's own terms.

    Each line is a condition, and the lines indented below it apply to the rows that
    meet it. A missing value meets only a condition that says so. A leaf gives the
    tree's vote, the classes' shares and their weight in the tree's bag.

    Parameters
    ----------
    member : Member
        One of the ``estimators_`` of a fitted classifier.
    max_depth : int, default=None
        The most conditions on a path. What lies below them is summed up in one line.

    Returns
    -------
    str
        The rules. If some are oblique, notes follow on how columns count in sums.

    Notes
    -----
    Thresholds are rounded to six digits or more, times that spread over hours to
    seconds, and the factors of a sum to four digits. So a row very near to a boundary
    can fall on its other side.

    Examples
    --------
    >>> import pandas as pd
    >>> from marginensemble import MarginForestClassifier
    >>> X = pd.DataFrame({"age": [20, 40] * 50})
    >>> model = MarginForestClassifier(styles="greedy").fit(X, ["no", "yes"] * 50)
    >>> print(to_text(model.estimators_[0]))  # doctest: +ELLIPSIS
    |--- age <= 30...
    |   |--- class 'no' ('no' 100%; weight ...)
    |--- age > 30...
    |   |--- class 'yes' ('yes' 100%; weight ...)
    """
    if not isinstance(member, Member):
        raise TypeError(
            f"to_text writes one member, not a {type(member).__name__}. Pass one of "
            "the estimators_ of a fitted classifier of marginensemble, such as "
            "model.estimators_[0]."
        )
    if max_depth is not None:
        max_depth = as_integer(max_depth, "max_depth")
    model, tree = member._model, member._alone.trees
    if tree is None:
        raise ValueError(
            "This member is not a single decision tree, so it has no rules. Use "
            "marginensemble.explain on the whole model."
        )
    conditions, lines = Conditions(model, tree), []
    labels = [quote(label) for label in model.classes]
    root = 0 if len(tree.column) else ~0
    # A stack, since a tree can be deeper than Python's limit on recursion.
    pending: list[tuple[int, int, str, Reachable]] = [(root, 0, "", {})]
    while pending:
        node, depth, condition, reachable = pending.pop()
        if depth:
            lines.append(_indent(depth - 1) + condition)
        if node < 0 or depth == max_depth:
            lines.append(_indent(depth) + _summary(tree, node, labels))
            continue
        left, right = conditions.of_split(node, reachable)
        pending.append((tree.children[node, 1], depth + 1, *right))
        pending.append((tree.children[node, 0], depth + 1, *left))
    return "\n".join(lines + conditions.notes())


def _indent(depth: int) -> str:
    return "|   " * depth + "|--- "


def _summary(tree: TreeArrays, node: int, labels: list[str]) -> str:
    """Describe the bag's rows in a leaf, or in all the leaves below a split."""
    weights, n_splits, nodes = np.zeros(len(labels)), 0, [node]
    while nodes:
        if (node := nodes.pop()) >= 0:
            nodes.extend(tree.children[node])
            n_splits += 1
        else:
            entries = slice(tree.entry_start[~node], tree.entry_start[~node + 1])
            weights[tree.entry_class[entries]] += tree.entry_weight[entries]
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    total = weights.sum()
    shares = ", ".join(f"{labels[k]} {100 * weights[k] / total:.3g}%" for k in order)
    if n_splits:
        heading = f"{n_splits:,} more split{'s' * (n_splits > 1)}"
    else:
        heading = f"class {labels[order[0]]}"
    return f"{heading} ({shares}; weight {total:.6g})"
