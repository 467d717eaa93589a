"""An interactive course on optimising a function that you can only measure with noise."""

import lazy_loader

# Lazy, so that `from robustviz import knn` loads neither matplotlib nor Jupyter.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
