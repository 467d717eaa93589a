"""Compute the recommended settings.

`encoding` converts trials to points. `model` estimates their true scores and the noise, using `ranks`,
`trend` and `gaussian_process`. `ranking` applies the rules of paper 1 in the metric of `space`.
`recommendation` assembles the result, and `stability` resamples it.
"""
