import sys

from a2text.cli.main import main

sys.exit(main())
