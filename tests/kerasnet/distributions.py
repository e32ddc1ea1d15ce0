import numpy as np


def assert_same_distribution(ours, theirs):
    """A two-sample Kolmogorov-Smirnov test that like samples fail less than once in a billion times."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    samples = [np.sort(each.astype(float), axis=None) for each in (ours, theirs)]
    first, second = (np.searchsorted(each, np.concatenate(samples), "right") / ours.size for each in samples)
    assert np.abs(first - second).max() < np.sqrt(np.log(2e9) / ours.size)
    np.testing.assert_allclose(samples[0].std(), samples[1].std(), rtol=0.04)
