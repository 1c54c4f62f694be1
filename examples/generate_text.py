"""Generates text token by token from a small transformer, in NumPy and then under yolk.jit.

The weights are random, so the text is nonsense. Each token attends to one more position than the
last, and one compiled code serves them all. yolk's time includes compiling, with no cache.
"""

import argparse
import string
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import yolk

Array = np.ndarray[Any, Any]

ALPHABET = string.ascii_lowercase + " .,'?\n"
LAYERS, HEADS, WIDTH, CONTEXT = 2, 4, 64, 128


class Layer(NamedTuple):
    qkv: Array
    out: Array
    up: Array
    down: Array
    keys: Array  # With a row for each head and position, as `values` has.
    values: Array


def normalized(x: Array) -> Any:
    return x / np.sqrt((x * x).mean() + 1e-6)


def softmax(x: Array) -> Any:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


class Transformer:
    def __init__(self, rng: np.random.Generator) -> None:
        def weights(rows: int, columns: int) -> Array:
            return rng.standard_normal((rows, columns), np.float32) / np.float32(rows**0.5)

        def layer() -> Layer:
            shapes = (WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 2 * WIDTH), (2 * WIDTH, WIDTH)
            keys, values = np.zeros((2, HEADS, CONTEXT, WIDTH // HEADS), np.float32)
            return Layer._make([*[weights(*shape) for shape in shapes], keys, values])

        self.tokens, self.positions = weights(len(ALPHABET), WIDTH), weights(CONTEXT, WIDTH)
        self.layers = [layer() for _ in range(LAYERS)]
        self.head = weights(WIDTH, len(ALPHABET))

    def next_token(self, token: int, position: int, chance: float) -> int:
        """Draw the token that follows. `chance` is uniform in [0, 1)."""
        x = self.tokens[token] + self.positions[position]
        for layer in self.layers:
            q, k, v = (normalized(x) @ layer.qkv).reshape(3, HEADS, -1)
            layer.keys[:, position], layer.values[:, position] = k, v
            keys, values = layer.keys[:, : position + 1], layer.values[:, : position + 1]
            attention = softmax(np.einsum("hd,htd->ht", q, keys) / (WIDTH // HEADS) ** 0.5)
            x = x + np.einsum("ht,htd->hd", attention, values).reshape(-1) @ layer.out
            h = normalized(x) @ layer.up
            x = x + (h / (1 + np.exp(-h))) @ layer.down
        return int((softmax(normalized(x) @ self.head).cumsum()[:-1] < chance).sum())


def generate(next_token: Callable[[int, int, float], int], count: int) -> str:
    """Texts that fill the context, one after the other."""
    token, letters = 0, []
    for i, chance in enumerate(np.random.default_rng(1).random(count).tolist()):
        token = next_token(token, i % CONTEXT, chance)
        letters.append(ALPHABET[token])
    return "".join(letters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=40_000)
    count, model = parser.parse_args().tokens, Transformer(np.random.default_rng(0))
    compiled = yolk.jit(model.next_token, cache=False)
    for name, next_token in ("NumPy", model.next_token), ("yolk", compiled):
        start = time.perf_counter()
        text = generate(next_token, count)
        print(f"{name:5} {time.perf_counter() - start:5.2f} s  {text[:40]!r}")
    print(f"{count} tokens, {compiled.compilations} compilations")


if __name__ == "__main__":
    main()
