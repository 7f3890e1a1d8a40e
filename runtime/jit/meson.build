ckrt_sources += files(
  'batch.c',
  'cache.c',
  'discover.c',
  'files.c',
  'hash.c',
  'jit.c',
  'obstacle.c',
  'process.c',
  'program.c',
  'rtc.c',
  'toolchain.c',
)
ckrt_private_headers += files(
  'compiler.h',
  'hash.h',
  'process.h',
  'rtc_api.h',
  'toolchain.h',
)
