import sys

from cudamend.cli.main import main

sys.exit(main())
