gen_sources += files(
  'build.c',
  'resources.c',
)
