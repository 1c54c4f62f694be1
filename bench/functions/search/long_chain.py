"""Three hundred square factors and a thin one."""


def inputs(rng):
    return [rng.normal(size=(120, 120)) / 11 for _ in range(300)], rng.normal(size=(120, 2))


def kernel(factors, V):
    P = factors[0]
    for M in factors[1:]:
        P = P @ M
    return P @ V


def expert(factors, V):
    for M in reversed(factors):
        V = M @ V
    return V
