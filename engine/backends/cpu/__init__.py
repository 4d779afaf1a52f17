"""A gated ITSRN++ on the CPU, as numba kernels that visit only the pixels with contrast.

The torch module defines the model. These kernels take their weights from it, and parity tests hold them to it.
"""
