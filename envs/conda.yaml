# What the jobs run in under `--software-deployment-method conda`. kernelproof and physkern themselves come from
# the installation that started the run.
channels:
  - conda-forge
dependencies:
  - python =3.14
  - jinja2
  - jsonschema
  - lazy-loader
  - matplotlib-base
  - mpi4py >=4.1
  - mpich >=5.0
  - netcdf4
  - numpy >=2.5,<2.6  # numba's range, so that pip leaves it in place
  - orjson
  - pandas >=3
  - psutil
  - python-xxhash
  - ruamel.yaml
  - scipy
  - pip
  - pip:  # their builds for a new Python reach PyPI first
      - msgspec>=0.23
      - numba>=0.68,<0.69
