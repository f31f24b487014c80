# Any Slurm cluster: see docs/clusters.md. Edit the part above the line.
default-resources:
  # slurm_account: my_project
  slurm_partition: cpu
  turn: 1
set-resources:
  embed_texts: &gpu {slurm_partition: gpu, gpu: 1}
  train_front_end: *gpu
  train_image_model: *gpu
resources:
  runtime: 1440  # the most minutes that the partitions allow
  mem_mb: 128000  # and the most memory
  turn: 1
# --------------------------------------------------------------------------------------------------
set-threads: {embed_texts: 4, train_front_end: 4, train_image_model: 4}
executor: slurm
jobs: 100
retries: 3  # each with twice the time and 1.5 times the memory
keep-going: true
latency-wait: 60
local-cores: 4  # for downloads and IBM calls, on the login node
slurm-init-seconds-before-status-checks: 20
slurm-pass-command-as-script: true  # a pack's command is long
group-components: {runs: 30}  # short jobs in one allocation
set-resource-scopes: {turn: local}  # the jobs of a pack take turns, so its time is their sum
