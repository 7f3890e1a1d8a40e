gen_sources += files(
  'lanes.c',
)
