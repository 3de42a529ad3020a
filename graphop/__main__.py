"""`python -m graphop`."""

import sys

from graphop.cli import main

if __name__ == "__main__":
    sys.exit(main())
