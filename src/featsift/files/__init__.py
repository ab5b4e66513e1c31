"""Files become DataFrames: delimited text, workbooks, and the formats that declare their types."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
