# Snakemake reads this by itself in a checkout, on top of any profile of workflow/profiles.

# The default scheduler solves a linear program before each job, which takes longer than many a cell.
scheduler: greedy
