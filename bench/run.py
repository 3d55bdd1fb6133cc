#!/usr/bin/python3
"""Tenure's benchmark. `make bench` builds what it needs, and README.md has the method."""
import sys

from driver.command import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
