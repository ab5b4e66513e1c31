"""The papers' data sets, generated ones, and a user's own files, each as a `Dataset`.

The names load on first use, so that the catalogue and the downloads need the standard library alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
