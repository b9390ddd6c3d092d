from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.signal import correlate2d

from layerloom.lessons import convolution, problems, spiking
from layerloom.lessons.activations import ACTIVATIONS
from layerloom.lessons.circuits import settle
from layerloom.lessons.descent import ONE_WEIGHT, TWO_WEIGHTS
from layerloom.lessons.figures import figure
from layerloom.lessons.neuron import Neuron, flat_stretches


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_slopes_match_finite_differences(name):
    function, z = ACTIVATIONS[name], np.linspace(-6, 6, 40)
    rise = function.value(z + 1e-6) - function.value(z - 1e-6)
    np.testing.assert_allclose(function.slope(z), rise / 2e-6, atol=1e-7)


def test_where_slopes_vanish():
    z = np.linspace(-8, 8, 161)
    assert flat_stretches("step", z) == [(-8, 8)]
    assert flat_stretches("relu", z) == [(-8, 0)]
    np.testing.assert_allclose(flat_stretches("sigmoid", z), [(-8, -3.9), (3.9, 8)])


def test_a_sum_that_equals_the_threshold_is_not_over_it():
    assert not Neuron((0.1, 0.2), threshold=0.3).says_yes(np.ones(2))


@pytest.mark.parametrize(
    ("number", "text"),
    [(-0.0, "0"), (-1.23456, "−1.23"), (12345.6, "12,346"), (2.5e-7, "2.5·10⁻⁷"), (3e9, "3·10⁹")],
)
def test_figures(number, text):
    assert figure(number) == text


@pytest.mark.parametrize("fit", [ONE_WEIGHT, TWO_WEIGHTS])
def test_descent_converges_below_the_largest_safe_rate_only(fit):
    below, above = (fit.descend(fit.start, k * fit.largest_safe_rate, 900) for k in (0.97, 1.03))
    np.testing.assert_allclose(below[-1], fit.best, atol=1e-6)
    assert fit.loss(above[-1]) > 1000 * fit.loss(fit.start)


def test_a_contour_has_one_loss():
    heights = TWO_WEIGHTS.loss(TWO_WEIGHTS.contour(3)) - TWO_WEIGHTS.loss(TWO_WEIGHTS.best)
    np.testing.assert_allclose(heights, 3)


def test_the_maps_match_scipy():
    random, filtering = np.random.default_rng(0), convolution.Filtering()
    for _ in range(10):
        picture, kernel = random.integers(0, 2, (10, 10)), random.integers(-9, 10, (3, 3))
        filtered, kept, pooled = filtering(picture, kernel)
        np.testing.assert_array_equal(filtered, correlate2d(picture, kernel, "valid"))
        np.testing.assert_array_equal(kept, np.maximum(filtered, 0))
        np.testing.assert_array_equal(pooled, kept.reshape(4, 2, 4, 2).max(axis=(1, 3)))


@pytest.mark.parametrize("net", [-300, 0, 480, 520, 700, 1200, 2000])
def test_the_firing_rate_matches_the_closed_form(net):
    measured = spiking.Cell().run(1000, 400 + net, 400, steady=True).rate
    drive = 1.5 * 0.020 * net
    expected = 1 / (0.004 + 0.020 * np.log(drive / (drive - 15))) if drive > 15 else 0
    assert measured == pytest.approx(expected, rel=0.01)
    assert spiking.firing_rate(np.array(spiking.drive(400 + net, 400))) == pytest.approx(expected)


def test_random_spikes_fire_a_cell_that_steady_input_does_not():
    assert spiking.Cell().run(2000, 700, 240, steady=True).rate == 0
    assert spiking.Cell().run(2000, 700, 240, steady=False).rate > 5


def test_the_converters_wiring_is_tank_and_hopfields():
    circuit, i = problems.converter(11), np.arange(4)
    np.testing.assert_array_equal(circuit.connections, -(2.0 ** (i[:, None] + i)) * (1 - np.eye(4)))
    np.testing.assert_array_equal(circuit.currents, 2.0**i * 11 - 2.0 ** (2 * i - 1))
    for bits in map(np.array, product((0.0, 1.0), repeat=4)):
        assert circuit.energy(bits) + 11**2 / 2 == pytest.approx((11 - bits @ 2**i) ** 2 / 2)


@pytest.mark.parametrize(
    ("gain", "reset", "all_right"), [(2, True, True), (10, True, False), (2, False, False)]
)
def test_conversion_needs_a_low_gain_and_a_reset(gain, reset, all_right):
    courses = problems.convert_all(gain, reset)
    assert ([problems.code(c.outputs[-1]) for c in courses] == list(range(16))) == all_right
    assert max(np.diff(course.energies).max() for course in courses) < 1e-9


@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
def test_the_decision_circuit_agrees_with_brute_force(noise):
    choices = np.array(list(product((False, True), repeat=len(problems.PULSES))))
    signals = np.array([problems.mixture(c, noise, seed) for seed, c in enumerate(choices)])
    course = settle(problems.decider(signals), np.zeros(choices.shape))
    best = [problems.best_by_trying_all(signal) for signal in signals]
    np.testing.assert_array_equal(course.outputs[-1] > 0.5, best)
    np.testing.assert_array_equal(best, choices)
    assert np.diff(course.energies, axis=0).max() < 1e-9


@pytest.mark.parametrize("profits", list(product(range(1, 6), repeat=2)))
def test_the_linear_program_agrees_with_scipy(profits):
    profits = np.array(profits, float)
    course = settle(problems.bakery(profits), np.zeros(2))
    exact, plan = linprog(-profits, problems.USES, problems.LIMITS), course.outputs[-1]
    payments = problems.corners() @ profits
    assert payments.max() == pytest.approx(-exact.fun)
    assert plan @ profits == pytest.approx(-exact.fun, rel=0.01)
    assert (problems.USES @ plan < problems.LIMITS + 0.11).all()
    if np.isclose(payments, payments.max()).sum() == 1:
        np.testing.assert_allclose(plan, exact.x, atol=0.05)
    assert np.diff(course.energies).max() < 1e-9
