from tests.benchmarks.random_walk import walk


def test_a_short_random_walk_breaks_nothing(open_studio, tmp_path):
    """pytest-qt fails the test on any exception in a slot, and on any Qt warning."""
    walker = walk(open_studio(), tmp_path, steps=100, seed=1)
    assert walker.runs_seen
    assert walker.made["save"]
