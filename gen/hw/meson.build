gen_sources += files(
  'instructions.c',
  'reads.c',
  'spellings.c',
  'targets.c',
  'types.c',
)
