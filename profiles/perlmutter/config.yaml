# NERSC's Perlmutter, with the GPU settings of the QCNN study. Name your account above the line.
# It names no partition: NERSC picks one from the QOS and the constraint.
default-resources:
  # slurm_account: m0000
  constraint: cpu
  qos: shared
  turn: 1
set-resources:
  embed_texts: &gpu
    # slurm_account: m0000_g
    constraint: gpu&hbm80g
    qos: shared
    gpu: 1
    cpus_per_task: 32
    runtime: 1440
  train_front_end: *gpu
  train_image_model: *gpu
# --------------------------------------------------------------------------------------------------
resources: {runtime: 1440, mem_mb: 56000, turn: 1}
set-threads: {embed_texts: 16, train_front_end: 16, train_image_model: 16}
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
