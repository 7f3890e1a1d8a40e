gen_sources += files(
  'instructions.c',
  'spellings.c',
  'targets.c',
  'types.c',
)
