"""`python -m graphop`."""

import sys

from graphop.tools.cli import main

if __name__ == "__main__":
    sys.exit(main())
