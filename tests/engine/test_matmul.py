"""Every way of multiplying is tried here, whichever of them this processor would use."""

import numba
import numpy as np
import pytest

from layerloom.engine.cpu import matmul
from layerloom.engine.cpu.compiler import OPTIONS

SIDES = [*range(1, 20), 24, 31, 47, 48, 49, 57, 63, 64, 65, 100, 127, 128, 129, 140, 145, 260]


@pytest.fixture(scope="module")
def multiply():
    signatures = [f"void({t}[:, :], {t}[:, :], {t}[:, :], boolean)" for t in ("f4", "f8")]
    product = matmul.matmul
    return numba.njit(signatures, **OPTIONS)(lambda a, b, out, add: product(a, b, out, add))


def inside_a_larger(random, rows, columns, dtype, transposed=False):
    """Small whole numbers, whose sums are exact in any order, with NaN all around them."""
    if transposed:
        return inside_a_larger(random, columns, rows, dtype).T
    whole = np.full((rows + 2, columns + random.choice([2, 150, 1100])), np.nan, dtype)
    part = whole[1:-1, 1 : 1 + columns]
    part[:] = random.integers(-4, 5, part.shape)
    return part


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("method", ["whole", "blocks", "tiles"])
def test_products_are_exact_and_touch_nothing_else(multiply, method, dtype):
    random = np.random.default_rng(0)
    matmul.choose_method(np.dtype(dtype), method == "blocks", method == "tiles")
    try:
        for _ in range(600):
            rows, inner, columns = random.choice(SIDES, 3)
            turn_a, turn_b, accumulate = random.random(3) < 0.5
            a = inside_a_larger(random, rows, inner, dtype, turn_a)
            b = inside_a_larger(random, inner, columns, dtype, turn_b)
            out = inside_a_larger(random, rows, columns, dtype)
            expected = a @ b + out * accumulate
            around = np.isnan(out.base)
            out.base[around] = 0.5
            multiply(a, b, out, accumulate)
            np.testing.assert_array_equal(out, expected)
            assert (out.base[around] == 0.5).all()
    finally:
        matmul.choose_method(np.dtype(dtype))
