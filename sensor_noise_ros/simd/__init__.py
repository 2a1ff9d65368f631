"""Compiled kernels: every use of Numba's and LLVM's internals."""
