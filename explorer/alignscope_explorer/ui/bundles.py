"""The scripts, styles and fonts of Bokeh and Panel, for a page that has no server or network to fetch them from."""

import re
from pathlib import Path

from bokeh.util.paths import static_path
from panel.io.resources import CDN_DIST, DIST_DIR
from panel_material_ui.base import CDN_BASE, DIST_PATH

_FOLDERS = {"https://cdn.bokeh.org/": static_path() / "js", CDN_DIST: DIST_DIR, f"{CDN_BASE}/": DIST_PATH}
_SITES = "|".join(map(re.escape, _FOLDERS))
_ADDRESS = re.compile(rf'"(({_SITES})((?:\w[\w.@^-]*/)*\w[\w.-]*\.(?:js|css|woff2))(?:\?[\w.=-]*)?)"')
_FONTS = (
    ("Roboto", 400, "roboto-latin-400-normal"),
    ("Roboto", 700, "roboto-latin-700-normal"),
    ("Material Icons", 400, "material-icons"),
    ("Material Icons Outlined", 400, "material-icons-outlined"),
)


def _address(pattern: str) -> str:
    return next(
        site + path.relative_to(folder).as_posix() for site, folder in _FOLDERS.items() for path in folder.glob(pattern)
    )


_SCRIPTS = ("bokeh", "bokeh-widgets", "bokeh-tables", "bundled/reactiveesm/*/dist/es-module-shims", "panel")
LIBRARIES = {
    "scripts": [_address(f"{name}.min.js") for name in _SCRIPTS],
    "fonts": [(family, weight, _address(f"{stem}-????????.woff2")) for family, weight, stem in _FONTS],
}
"""What a page runs and loads, in this order, before it can draw a document."""


def named_in(text: str) -> dict[str, Path]:
    """The installed copy of each file whose address on the network is a string of this JSON."""
    paths = {address: _FOLDERS[site] / name for address, site, name in set(_ADDRESS.findall(text))}
    return {address: path for address, path in paths.items() if path.is_file()}
