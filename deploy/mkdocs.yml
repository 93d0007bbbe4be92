# The manual as a site. `make docs` builds it in strict mode, where a warning is an error.
site_name: webassay
docs_dir: ../docs
site_dir: ../.cache/site

theme:
  name: material
  font: false  # The reader's browser then asks no outside server for fonts.
  features: [content.code.copy, navigation.footer]

markdown_extensions:
  - pymdownx.superfences
  # Headings get the same anchors as on GitHub, so that one link works in both places.
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Tutorial:
      - tutorial/1-first-score.md
      - tutorial/2-your-agent.md
      - tutorial/3-your-page.md
      - tutorial/4-gate.md
  - concepts.md
  - Guides:
      - Get set up:
          - guides/install.md
          - guides/models.md
          - guides/proxy.md
          - guides/troubleshooting.md
      - Score an agent:
          - guides/your-agent.md
          - guides/computer-use.md
          - guides/mcp.md
          - guides/drive.md
          - guides/recipes.md
          - guides/python.md
      - Write tasks:
          - guides/tasks.md
          - guides/your-application.md
          - guides/policies.md
          - guides/extending.md
      - Run and watch:
          - guides/console.md
          - guides/resuming.md
          - guides/ray.md
      - Study the results:
          - guides/report.md
          - guides/explain.md
          - guides/judge.md
          - guides/compare.md
          - guides/export.md
      - Offer it to others:
          - guides/serving.md
          - guides/deployment.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/checks.md
      - reference/protocol.md
      - reference/results.md
      - reference/white.md
      - reference/engines.md
      - reference/waiting.md
      - Suites:
          - reference/suites/miniwob.md
          - reference/suites/webarena-infinity.md
          - reference/suites/shop.md
          - reference/suites/shop-safe.md
          - reference/suites/modality.md
          - reference/suites/sheets.md
          - reference/suites/gitea.md
          - reference/suites/benchmarks.md
          - reference/suites/st-webagentbench.md
  - About the project:
      - what-was-run.md
      - speed.md
      - alternatives.md
      - architecture.md
      - CONTRIBUTING.md
