"""LNFSR, the local and non-local feature based feedback network: super-resolution at one fixed scale.

Feature maps in this package are batch x channels x height x width.
"""

from engine.models.lnfsr.config import SCALES, LnfsrConfig, compact, light, paper
from engine.models.lnfsr.network import Lnfsr

__all__ = ["SCALES", "Lnfsr", "LnfsrConfig", "compact", "light", "paper"]
