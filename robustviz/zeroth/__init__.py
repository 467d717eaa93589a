"""Paper 2: minimise a convex function from noisy values alone, by two-point gradient estimates.

- The paper: read `spheres`, `gradient`, `descent` and `bounds`, in this order.
- Its setting: `objectives`, `constraints`, `noise` and `oracle`; `piecewise_linear` is a worked example.
- Experiments: `plans` and `studies`.
- A user's function: `minimize` (in `solver`), whose adaptation in `_adaptive` is not from the paper, and
  `FunctionObjective`, which adapts a function to the figures.

Inside the package a batch of points has its coordinates on the first axis, shape (d, ...), as in scipy's
vectorised solvers.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
