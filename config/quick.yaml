# For the edit loop: threads and ranks still meet, in two cells for each suite.
#   snakemake --cores 2 --configfile config/quick.yaml
builds: [native]
workers: [2]
ranks: [1, 2]
repeats: 0
fail_fast: true
