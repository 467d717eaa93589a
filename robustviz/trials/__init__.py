"""Your own tuning runs: read a table of trials or make one by random search, and recommend a setting.

`_io` converts a file or a tuner's object to cells, `_schema` converts the cells to `Trials`, and `_recommend`
applies paper 1 to those. Only `_recommend` contains mathematics.
"""

import lazy_loader

# Lazy, so that `read` does not load scipy, and only `random_search` loads tqdm.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
