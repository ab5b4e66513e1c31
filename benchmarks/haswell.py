"""Running our side as on a processor without AVX-512. The settings must be made before NumPy is imported."""

import os

_SETTINGS = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",  # else numba adds the host's
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def pretend():
    os.environ.update(_SETTINGS)


def native_environment():
    """The environment for rivals, which keep all that the processor has."""
    return {name: value for name, value in os.environ.items() if name not in _SETTINGS}
