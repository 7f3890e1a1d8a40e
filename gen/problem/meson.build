gen_sources += files(
  'epilogue.c',
  'operands.c',
  'precision.c',
  'problem.c',
  'refusal.c',
  'scales.c',
  'types.c',
)
