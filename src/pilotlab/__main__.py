"""`python -m pilotlab` is the `pilotlab` command."""

from pilotlab.cli.main import main

if __name__ == "__main__":
    main()
