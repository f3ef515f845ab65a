# The manual as a site. `make docs` builds it, and `mkdocs serve` shows it with its search.
site_name: sudmad-bench
site_dir: build/manual
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
  results/tables/*.md

theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [site.css]

markdown_extensions:
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.escapeall
  - pymdownx.highlight: { noclasses: true, extend_pygments_lang: [{ name: console, lang: text }] }
  - pymdownx.superfences
  - toc: { permalink: "#" }

nav:
  - Start here: index.md
  - Your own texts:
      - documents.md
      - suspect.md
      - evidence.md
      - reading.md
  - Benchmarking:
      - tutorial.md
      - revisions.md
      - standard.md
      - submitting.md
      - plugins.md
      - experiments.md
      - corpora.md
      - labels.md
      - books.md
      - pan.md
      - large-runs.md
  - Results:
      - queries.md
      - leaderboards.md
      - metrics.md
      - tables.md
      - reports.md
      - database.md
      - review.md
  - The built-in methods:
      - style-hmm.md
      - sequential-ud.md
      - baselines.md
      - trained.md
      - Results on the standard benchmark: results/standard/results.md
      - Results on the papers' texts: results/index.md
      - reproduce.md
      - performance.md
  - Reference:
      - commands.md
      - api.md
      - glossary.md
      - changelog.md
  - The project:
      - contributing.md
      - architecture.md
