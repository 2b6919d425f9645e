"""The fast engine of histogram boosting. It grows the trees that the plain functions define.

`binning` turns cells into bins, `rows` holds each leaf's rows, `sums` fills histograms, `splits`
searches them, `monotonic` constrains them, `growth` grows one tree, `trees` predicts, `rounds`
boosts, and `estimator` reads the parameters and the data.
"""
