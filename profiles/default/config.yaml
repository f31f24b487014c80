# A laptop. Snakemake reads this profile unasked.
cores: all
scheduler: greedy  # the default starts a solver for every choice of jobs
resources: {qpu: 1}
rerun-incomplete: true  # a job that was killed goes on from its checkpoint
