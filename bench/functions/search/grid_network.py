"""A 4 by 4 grid of tensors contracted to a number, as one einsum."""

import numpy as np

LABELS = [
    "am",
    "abn",
    "bco",
    "cp",
    "dmq",
    "denr",
    "efos",
    "fpt",
    "gqu",
    "ghrv",
    "hisw",
    "itx",
    "ju",
    "jkv",
    "klw",
    "lx",
]


def inputs(rng):
    return ([rng.uniform(0, 0.1, (8,) * len(labels)) for labels in LABELS],)


def kernel(tensors):
    return np.einsum(",".join(LABELS) + "->", *tensors, optimize=("greedy", 2**24))


def expert(tensors):
    front, held = tensors[0], LABELS[0]
    for T, labels in zip(tensors[1:], LABELS[1:]):
        shared = [label for label in held if label in labels]
        front = np.tensordot(
            front, T, ([held.index(s) for s in shared], [labels.index(s) for s in shared])
        )
        held = [label for label in [*held, *labels] if label not in shared]
    return front
