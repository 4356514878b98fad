import sys

from skinny_core.cli.main import main

sys.exit(main())
