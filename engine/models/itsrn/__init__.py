"""ITSRN++ (Shen, Yue, Yang and Li): continuous super-resolution of screen content.

Every tensor in this package has its channels last: batch x height x width x channels.
"""

from engine.models.itsrn.config import BEST, FAST, PAPER, ItsrnConfig, Stage
from engine.models.itsrn.network import Itsrn

__all__ = ["BEST", "FAST", "PAPER", "Itsrn", "ItsrnConfig", "Stage"]
