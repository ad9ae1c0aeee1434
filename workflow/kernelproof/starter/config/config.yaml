# Files or folders of suites.
suite_paths: [suites]

# The matrix. Only checks with distributed=True run on more than one rank.
builds: [native]
workers: [1, 4]
ranks: [1, 2, 3]
