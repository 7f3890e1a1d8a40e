gen_sources += files(
  'build.c',
  'compile.c',
  'main_loop.c',
  'reading.c',
  'resources.c',
  'settle.c',
)
