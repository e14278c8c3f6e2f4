"""The baseline for a first picture: a Panel page with one plot, named as Explore's is."""

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource
from bokeh.plotting import figure

plot = figure(name="trellis", height=300)
plot.image("image", 0, 0, 1, 1, source=ColumnDataSource({"image": [np.eye(8)]}, name="trellis image"))
pn.panel(plot).servable()
