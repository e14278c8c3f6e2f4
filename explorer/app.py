"""For `panel serve explorer/app.py --address 127.0.0.1 [--args PATH]`."""

import sys

from alignscope_explorer.server.page import page

page(sys.argv[1] if len(sys.argv) > 1 else None).servable()
