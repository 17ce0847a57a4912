"""A lower bound that leaves the rows unclustered, which makes a p-median problem of the columns.

docs/internals/bounds.md says why it is valid.
"""
