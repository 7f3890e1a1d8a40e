gen_sources += files(
  'cases.c',
  'compare.c',
  'data.c',
  'palette.c',
  'reference.c',
  'repeat.c',
  'sample.c',
  'sample_tiles.c',
  'suites.c',
  'trial.c',
  'weights.c',
)
