import sys

from rednines.cli.main import main

sys.exit(main())
