"""Sphinx's settings: ``sphinx-build -W docs build/site`` makes the site."""

import marginensemble

project = "marginensemble"
release = marginensemble.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
templates_path = ["templates"]
exclude_patterns = ["templates"]
myst_heading_anchors = 3
default_role = "literal"

# The reference has a page for each name in the `__all__` of the public modules.
autosummary_ignore_module_all = False
autosummary_imported_members = False
autodoc_typehints = "none"
numpydoc_show_class_members = False
