# Before a release: every build, counts that divide few sizes evenly, and more calls to shake out races.
#   snakemake --cores 8 --configfile config/thorough.yaml
builds: [native, scalar, avx2, avx512]
workers: [1, 2, 3, 8]
ranks: [1, 2, 3, 4, 7]
repeats: 10
per_suite:
  stencils: {builds: [native, scalar, avx2, avx512, fma]}
