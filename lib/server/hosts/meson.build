lib_sources += files(
  'flux.c',
  'orte.c',
  'recognize.c',
  'slurm.c',
  'slurm_fence.c',
  'slurm_loss.c',
  'slurm_probe.c',
  'slurm_relay.c',
)
