"""Least squares by orthogonal transformations, with one rule for rank.

Columns are centred and then divided by their uncentred length, so that rounding has the same
size in each. On that scale a singular value below NEGLIGIBLE means dependence, and a residual
shorter than it is an exact fit. Throughout, a column is stored as a row of its array.
"""

NEGLIGIBLE = 1e-13
ZERO_RSS = NEGLIGIBLE**2
