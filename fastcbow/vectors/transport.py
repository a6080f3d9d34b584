"""The earth mover's distance between two weighted sets of vectors."""

import numpy as np


def movers_distance(
    sources: np.ndarray, source_counts: np.ndarray, targets: np.ndarray, target_counts: np.ndarray
) -> float:
    """Return the least mean Euclidean distance over which the sources' weight can move onto the targets.

    Each side is a matrix of vectors with a count for each row. The counts of a side are scaled to sum to 1.
    """
    from scipy import optimize, sparse
    from scipy.spatial.distance import cdist

    costs = cdist(sources, targets)
    # A linear program. Its unknowns are the flows from each source to each target, in the order of `costs`.
    flows = np.arange(costs.size)
    source_of_flow, target_of_flow = np.divmod(flows, len(targets))
    equations = np.concatenate([source_of_flow, len(sources) + target_of_flow])
    sums = sparse.csc_array((np.ones(len(equations)), (equations, np.tile(flows, 2))))
    # In whole numbers, both sides have exactly the same total.
    amounts = np.concatenate([source_counts * target_counts.sum(), target_counts * source_counts.sum()])
    solution = optimize.linprog(costs.ravel(), A_eq=sums, b_eq=amounts, options={"presolve": False})
    return float(solution.fun / (source_counts.sum() * target_counts.sum()))
