#!/usr/bin/env python
from lumibase.cli import main

if __name__ == "__main__":
    main()
