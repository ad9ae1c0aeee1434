heat.py:
  - before: "if i > 0"
    after: "if i >= 0"
    reason: At i = 0, u[i - 1] is u[-1], which is u[n - 1].
