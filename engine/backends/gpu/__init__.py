"""A gated ITSRN++ on any maker's GPU, as Quadrants kernels that visit only the pixels with contrast.

One source is compiled for CUDA, Metal and Vulkan. The kernels use no shared memory, no barriers and no 8-bit or 64-bit
numbers, which are where drivers differ most.
"""

import os

os.environ["ENABLE_QUADRANTS_HEADER_PRINT"] = "0"  # Or importing it prints a banner on standard output.
