"""How each op runs on a CPU: its forward rule, its gradient, and the loops behind both.

Importing this loads Numba, which is slow, so the window imports it late.
"""

# Each of these files adds its ops to `Plan.rules`.
from layerloom.engine.cpu import (  # noqa: F401
    attention,
    convolution,
    dense,
    elementwise,
    normalising,
    pooling,
    rearranging,
    recurrence,
)
