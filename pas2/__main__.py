"""`python -m pas2` is the `pas2` command."""

from pas2.cli import main

main()
