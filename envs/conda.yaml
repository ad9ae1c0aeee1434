# What the jobs run in under `--software-deployment-method conda`. kernelproof and physkern themselves come from
# the installation that started the run.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - jinja2 >=3.1
  - jsonschema >=4.18
  - lazy-loader >=0.4
  - libcst >=1.5
  - matplotlib-base >=3.9
  - mpi4py >=4.1
  - mpich >=5.0
  - msgspec >=0.19
  - netcdf4 >=1.7
  - numba >=0.68,<0.69
  - numpy >=2.0
  - orjson >=3.10
  - pandas >=2.2
  - psutil >=6
  - python-xxhash >=3.5
  - ruamel.yaml >=0.18
  - scipy >=1.14
