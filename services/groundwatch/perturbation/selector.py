"""Equations 7 and 8: picks confident samples from a graph, cut by spectral clustering."""

import numpy as np
import scipy.linalg

from groundwatch.perturbation.mlp import Array

_CLUSTERS = 6
_SMALLEST_CLUSTER = 4
#: The best-connected share of each cluster is taken.
_CORE_SHARE = 0.75


def graph(features: Array, outputs: Array, moving: Array) -> Array:
    """Links samples that look alike, that the network treats alike, and whose motion agrees.

    Equation 8 links only moving samples, which would leave the background with no edges at all.
    """
    centred = features - features.mean(axis=1, keepdims=True)
    unit = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
    edges = np.maximum(unit @ unit.T, 0) * (outputs[:, None] == outputs) * (moving[:, None] == moving)
    np.fill_diagonal(edges, 0)
    return edges


def confident(features: Array, outputs: Array, moving: Array) -> Array:
    """The rows at the cores of the graph's clusters. Their label is `moving`; lone oddities are left out."""
    edges = graph(features, outputs, moving)
    linked = np.flatnonzero(edges.sum(axis=1) > 1e-3)
    if len(linked) < _SMALLEST_CLUSTER:
        return linked[:0]
    edges = edges[np.ix_(linked, linked)]
    clusters, chosen = _cut(edges), [linked[:0]]
    for cluster in np.unique(clusters):
        if len(members := np.flatnonzero(clusters == cluster)) >= _SMALLEST_CLUSTER:
            ties = edges[np.ix_(members, members)].sum(axis=1)
            chosen.append(linked[members[np.argsort(-ties)[: round(_CORE_SHARE * len(members))]]])
    return np.concatenate(chosen)


def _cut(edges: Array) -> Array:
    """Normalised spectral clustering. A pivoted QR stands in for k-means, so there is no random start."""
    count = min(_CLUSTERS, len(edges) // _SMALLEST_CLUSTER)
    scale = edges.sum(axis=1) ** -0.5
    _, vectors = scipy.linalg.eigh(scale[:, None] * edges * scale, subset_by_index=(len(edges) - count, len(edges) - 1))
    pivots = scipy.linalg.qr(vectors.T, mode="r", pivoting=True)[1][:count]
    return np.abs(vectors @ scipy.linalg.polar(vectors[pivots].T)[0]).argmax(axis=1)
