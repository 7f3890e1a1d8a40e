gen_sources += files(
  'layout.c',
  'swizzle.c',
)
