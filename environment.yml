name: robustviz
channels:
  - conda-forge
dependencies:
  # Binder's repo2docker refuses 3.15, and reads ">=" as its own default. So the package also supports 3.14.
  - python=3.14
  - anywidget>=0.9.18
  - charset-normalizer>=3.3
  - click>=8.2
  - contourpy>=1.3
  - ipython>=8.26
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyter_client>=8.6
  - jupyter_server>=2.14
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - lazy-loader>=0.4
  - markupsafe>=2.1
  - matplotlib-base>=3.11
  - mistune>=3.0
  - nbclient>=0.10
  - nbformat>=5.10
  - nbval>=0.11
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10.1
  - scipy>=1.14
  - tornado>=6.4
  - tqdm>=4.66
  - traitlets>=5.14
  - voila>=0.5.11
  - pip
  - pip:
      # Its conda-forge release has no build for Python 3.14.
      - python-calamine>=0.12
