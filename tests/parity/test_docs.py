"""The snippets that use other libraries."""

import pytest
from snippets import PAGES, blocks, run_page


@pytest.mark.parametrize("page", [page for page in PAGES if any("needs" in options for _, options, _ in blocks(page))])
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_page(page, with_other_libraries=True) > 0
