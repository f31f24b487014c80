"""Joins a plan to Snakemake: workers that run the jobs, what is out of date, and the terminal."""
