"""Honestly validated signatures and classifiers for data with far more features than samples.

The public names, for users and for plugins, are listed in `__init__.pyi`. Each is imported on
first use, so that `widefold --help` does not wait for numpy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
