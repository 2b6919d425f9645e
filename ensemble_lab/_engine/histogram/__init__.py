"""The fast engine of histogram boosting. It grows the trees that the plain functions define.

`binning` turns cells into bins, `slots` and `sums` fill histograms, `nodes` describes a growing
tree, `splits` and `sets` search its histograms, `monotonic` constrains them, `growth` grows trees,
`trees` predicts, `rounds` boosts, and `estimator` reads the parameters and the data.
"""
