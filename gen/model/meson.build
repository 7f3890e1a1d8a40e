gen_sources += files(
  'cost.c',
  'rates.c',
  'registers.c',
  'registers_loop.c',
  'registers_store.c',
  'workload.c',
)
