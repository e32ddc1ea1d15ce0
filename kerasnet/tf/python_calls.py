"""Python code among ops."""

from kerasnet_core.data.python_calls import numpy_function, py_function

__all__ = ["numpy_function", "py_function"]
