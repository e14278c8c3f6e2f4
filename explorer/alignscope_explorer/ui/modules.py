"""JavaScript files that import each other, with no bundler and no server, so that they work in a notebook too."""

import base64
from pathlib import Path


def modules(prefix: str, folder: Path) -> dict[str, str]:
    """The folder's files as entries of an import map: "prefix/name.js" is a data URL."""
    return {
        f"{prefix}/{path.name}": "data:text/javascript;base64," + base64.b64encode(path.read_bytes()).decode()
        for path in sorted(folder.glob("*.js"))
    }


SHARED = modules("ui", Path(__file__).with_name("browser") / "shared")
