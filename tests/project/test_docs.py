"""The manual, the docstrings and the examples run, and describe every public name."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import matplotlib
import pytest
from numpydoc.docscrape import NumpyDocString

import marginensemble

matplotlib.use("Agg")
ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TOP = [getattr(marginensemble, name) for name in marginensemble.__all__]
PUBLIC = [item for item in TOP if not inspect.ismodule(item)] + [
    getattr(module, name)
    for module in filter(inspect.ismodule, TOP)
    for name in module.__all__
]
pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "page"}
    for block in blocks(page):
        exec(compile(block, str(page), "exec"), namespace)
    assert any("marginensemble" in block for block in blocks(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "script", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name
)
def test_an_example_runs_and_reports(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("item", PUBLIC, ids=lambda item: item.__name__)
def test_a_docstring_lists_the_parameters_and_its_examples_hold(item):
    parsed = NumpyDocString(inspect.getdoc(item))
    entries = parsed["Parameters"] or parsed["Attributes"]
    listed = {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}
    assert listed == set(inspect.signature(item).parameters)
    runner, scope = doctest.DocTestRunner(), {item.__name__: item}
    for test in doctest.DocTestFinder().find(item, globs=scope):
        assert not runner.run(test).failed
