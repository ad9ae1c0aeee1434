# `kernelproof run` starts from these settings. In a checkout: snakemake --profile workflow/profiles/default

# Use the whole machine, unless --cores says otherwise.
cores: all

# Show progress, and not a paragraph for every job.
quiet: [rules, host, reason]

# The default scheduler solves a linear program before each job, which takes longer than many a cell.
scheduler: greedy
