"""The widgets. No other package imports ipywidgets or anywidget."""
