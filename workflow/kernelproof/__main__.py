"""`python -m kernelproof` is the `kernelproof` command."""

from kernelproof.cli import main

main()
