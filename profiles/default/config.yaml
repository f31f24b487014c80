# A laptop. Snakemake reads this profile unasked.
cores: all
