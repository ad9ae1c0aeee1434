"""The tolerance study: which tolerances pass correct kernels, and which catch faulty ones."""
