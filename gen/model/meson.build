gen_sources += files(
  'cost.c',
  'cost_mfma.c',
  'cost_mma_sync.c',
  'cost_specialised.c',
  'registers.c',
  'registers_margin.c',
  'registers_specialised.c',
)
