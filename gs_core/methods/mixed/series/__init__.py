"""One mixed model for a series of trials, on arrays.

A cell is one line in one trial. For line i in trial j, with n plots,

    value = trial's mean + s_j × (g_i + line × year + line × location + line × trial + plot error / √n).

The genetic values g have the covariance K, a weighted sum of kernels. Each trial has a scale s_j and error variances of
its own, which are shrunk towards those of the others. The terms after g make up the noise R, which joins no two lines.

`cells.py` holds the data, `noise.py` R, `likelihood.py` and `reml.py` the variances, and `posterior.py` the BLUPs.
"""
