"""The scripts, styles and fonts of Bokeh and Panel, for a page that has no server or network to fetch them from."""

import re
from pathlib import Path

from bokeh.util.paths import static_path
from panel.io.resources import CDN_DIST, DIST_DIR
from panel_material_ui.base import CDN_BASE, DIST_PATH

SCRIPTS = {
    **{name: static_path() / "js" / f"{name}.min.js" for name in ("bokeh", "bokeh-widgets", "bokeh-tables")},
    "modules": next(DIST_DIR.glob("bundled/reactiveesm/*/dist/es-module-shims.min.js")),
    "panel": DIST_DIR / "panel.min.js",
}
"""In the order in which they run."""
FONTS = {
    f"{weight} {family}": next(DIST_PATH.glob(f"{stem}-????????.woff2"))
    for weight, family, stem in (
        (400, "Roboto", "roboto-latin-400-normal"),
        (700, "Roboto", "roboto-latin-700-normal"),
        (400, "Material Icons", "material-icons"),
        (400, "Material Icons Outlined", "material-icons-outlined"),
    )
}
_FOLDERS = {CDN_DIST: DIST_DIR, f"{CDN_BASE}/": DIST_PATH}
_ADDRESS = re.compile(rf'"(({"|".join(map(re.escape, _FOLDERS))})((?:[\w-]+/)*[\w.-]+\.(?:js|css))(?:\?[\w.=-]*)?)"')


def named_in(document: str) -> dict[str, Path]:
    """The installed copy of each file that the JSON of a document would fetch from the network, by its address."""
    paths = {address: _FOLDERS[site] / name for address, site, name in set(_ADDRESS.findall(document))}
    return {address: path for address, path in paths.items() if path.is_file()}
