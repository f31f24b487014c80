# Snakemake reads this profile unasked. Its keys come before those of --profile.
cores: all
scheduler: greedy  # the default starts a solver for every choice of jobs
rerun-incomplete: true  # a job that was killed goes on from its checkpoint
