"""The arithmetic that the engine and the methods share. Plugins may use every name in `__init__.pyi`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
