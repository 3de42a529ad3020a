import re

import pytest
from snippets import PAGES, ROOT, blocks, run_page

import graphop


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = [code for language, options, code in blocks(page) if language == "python" and not options]
    assert run_page(page, with_other_libraries=False) >= len(plain)


def test_the_spec_in_the_manual_is_valid(tmp_path):
    (tmp_path / "spec.yaml").write_text(blocks(ROOT / "docs/specs.md")[0][2])
    assert list(graphop.Library(tmp_path).specs["RowCounts"].inputs) == ["values", "size", "weights"]


@pytest.mark.parametrize("page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}, anchor
