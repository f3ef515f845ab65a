"""Hooks for MkDocs, so that the same Markdown reads well in the repository and as a site."""

import os
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.structure.files import File

DOCS = Path(__file__).resolve().parent
ROOT_PAGES = {
    DOCS.parent / "README.md": "index.md",
    DOCS.parent / "CONTRIBUTING.md": "contributing.md",
    DOCS.parent / "CHANGELOG.md": "changelog.md",
}


def on_files(files, config):
    """Add the pages that lie at the top of the repository."""
    for source, name in ROOT_PAGES.items():
        files.append(File.generated(config, name, abs_src_path=str(source)))
    return files


def on_page_markdown(markdown, page, **_):
    """Point each link at its page of the site. A link to a source file gives its path instead."""

    def relink(link):
        text, path, anchor = link.groups(default="")
        target = (Path(page.file.abs_src_path).parent / path).resolve()
        if target in ROOT_PAGES:
            target = DOCS / ROOT_PAGES[target]
        if not target.is_relative_to(DOCS):
            shown = target.relative_to(DOCS.parent)
            return f"`{shown}`" if text.strip("`/") == shown.name else f"{text} (`{shown}`)"
        return f"[{text}]({os.path.relpath(target, (DOCS / page.file.src_uri).parent)}{anchor})"

    return re.sub(r"\[([^][]*)\]\(([\w./-]+)(#[^)]*)?\)", relink, markdown)


def on_page_content(html, **_):
    """Write formulas as MathML, which a browser shows without fetching a script."""
    return re.sub(
        r'<(span|div) class="arithmatex">\\.(.*?)\\.</\1>',
        lambda found: convert(found[2], display="block" if found[1] == "div" else "inline"),
        html,
        flags=re.DOTALL,
    )
