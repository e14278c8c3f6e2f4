"""The root of a page, served or in a notebook."""

import param
from panel.custom import Child, JSComponent

from alignscope_explorer.ui import theme


def _look(dark: bool) -> str:
    """Under the names that Material's widgets and Panel's use, so that they and our own components match."""
    colours = {
        "mui-palette-primary-main": theme.primary(dark),
        "mui-palette-error-main": theme.error(dark),
        "mui-palette-text-primary": theme.ink(dark),
        "mui-palette-background-default": theme.paper(dark),
        "mui-palette-background-paper": theme.paper(dark),
        "design-background-text-color": theme.ink(dark),
        "design-background-color": theme.paper(dark),
        "design-surface-color": "#8886",
    }
    variables = "".join(f"--{name}: {colour};" for name, colour in colours.items())
    return f"{variables} color-scheme: {'dark' if dark else 'light'};"


PAGE_CSS = f"""
html {{ {_look(False)} }}
html[data-theme=dark] {{ {_look(True)} }}
html > body {{
  --brand: {theme.BLUE}; --bokeh-base-font: {theme.FONT};
  margin: 0; font-family: {theme.FONT};
  color: var(--mui-palette-text-primary); background: var(--mui-palette-background-default);
}}
"""


class Surface(JSComponent):
    """Gives the Material widgets inside it their theme. Unlike a Material layout, it is drawn without their library."""

    content = Child()
    theme_config = param.Dict(theme.MATERIAL, doc="Each Material widget looks for one of this name above it.")

    _esm = 'export const render = ({ model }) => model.get_child("content")'
