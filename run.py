"""Start Winnow: `python run.py`. See `python run.py --help` for the other commands."""

import sys

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit(
        "Winnow needs Python 3.11 to 3.14, but this is Python %d.%d.\n"
        "Install one of those from python.org and run this file with it." % sys.version_info[:2]
    )

if __name__ == "__main__":
    from bootstrap import main

    sys.exit(main(sys.argv[1:]))
