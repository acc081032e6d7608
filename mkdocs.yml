site_name: graphde-bench
site_description: A benchmark and library for debiased learning and out-of-distribution detection on graphs
strict: true
use_directory_urls: false  # so that the built pages also open from disk
exclude_docs: /hooks/
hooks: [docs/hooks/api_pages.py, docs/hooks/catalogue_tables.py, docs/hooks/method_table.py, docs/hooks/report_tables.py]
watch: [graphde, bench, reports]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - your-graphs.md
      - targets.md
      - audit.md
      - team-report.md
      - own-model.md
      - add-a-method.md
      - scores-made-elsewhere.md
      - running.md
      - shifts.md
      - reports.md
      - tables-and-figures.md
      - page.md
      - ratings.md
      - contributing.md
  - Explanation:
      - architecture.md
      - protocol.md
      - backbones.md
      - graphde.md
      - graphde-x.md
      - guarantees.md
      - pairs.md
      - paper.md
      - performance.md
  - Measurements:
      - measurements/leaderboard.md
      - measurements/networks.md
      - measurements/speed.md
      - measurements/scenarios.md
      - measurements/paper.md
      - measurements/pairs.md
      - measurements/anomalies.md
      - measurements/processors.md
      - measurements/own-data.md
      - measurements/graphde-x.md
  - Look-up:
      - glossary.md
      - Methods:
          - methods.md
          - methods/debiasing.md
          - methods/post-hoc.md
          - methods/kernels.md
          - methods/deep.md
          - methods/controls.md
      - datasets.md
      - catalogue.md
      - scenarios.md
      - real-shifts.md
      - suites.md
      - records.md
      - file-formats.md
  # Each of these is made from the `__all__` of the module that it is named for.
  - API:
      - api/graphde.md
      - api/graphde.data.md
      - api/graphde.features.md
      - api/graphde.nn.md
      - api/graphde.estimators.md
      - api/graphde.conformal.md
      - api/graphde.common.md
      - api/bench.md
      - api/bench.shifts.md
      - api/bench.scenarios.md
      - api/bench.report.md
      - api/bench.own_data.md

theme:
  name: material
  font: false  # the pages fetch nothing
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - def_list
  - pymdownx.escapeall  # as in CommonMark, for which the generated tables are escaped
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/hooks/method_parameters.py]
            docstring_options: { warn_missing_types: false }
            docstring_section_style: spacy
            # A subclass implements these three, so they are public too.
            filters: ["!^_", "^_(fit|ood_score|batch_ood_score)$"]
            inherited_members: true
            line_length: 90
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            signature_crossrefs: true
