"""cuFFT's plans, as `scipy.fft` carries them out."""

from pumice.cuda.libraries.cufft import callbacks, execution, several_gpus
from pumice.cuda.libraries.cufft.plans import LIBRARY

__all__ = ["LIBRARY", "callbacks", "execution", "several_gpus"]
