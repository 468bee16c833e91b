"""`python -m linkcast`, and so `torchrun -m linkcast`."""

from linkcast.cli import main

main()
