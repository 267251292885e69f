import sys

from tsrecon.cli import main

sys.exit(main())
