"""Start Winnow: `python run.py`. See `python run.py --help` for the other commands."""

import sys
import sysconfig

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit(
        "Winnow needs Python 3.11 to 3.14, but this is Python %d.%d.\n"
        "Install one of those from python.org and run this file with it." % sys.version_info[:2]
    )

if sysconfig.get_platform() in ("win32", "win-arm64"):
    sys.exit(
        "Winnow's libraries need the Python for x64, which also runs on Windows 11 for ARM.\n"
        'Start Winnow.bat, or use the "Windows installer (64-bit)" from python.org.'
    )

# Winnow.bat asks this of each Python that it finds.
if sys.argv[1:] == ["--check-python"]:
    sys.exit(0)

if __name__ == "__main__":
    from bootstrap import main

    sys.exit(main(sys.argv[1:]))
