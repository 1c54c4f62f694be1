"""Rows that pass a test are kept, centred and returned."""


def inputs(rng):
    return (rng.standard_normal((200000, 4)),)


def kernel(points):
    near = points[(points**2).sum(axis=1) < 3.5]
    near = near - near.sum(axis=0) / len(near)
    return near[near[:, 0] > 0] * 2
