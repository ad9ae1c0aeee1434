suite_paths: [weak.py]
workers: [1]
mutation:
  equivalents: [equivalents.yaml]
