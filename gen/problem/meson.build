gen_sources += files(
  'draft.c',
  'epilogue.c',
  'operands.c',
  'precision.c',
  'problem.c',
  'refusal.c',
  'scales.c',
  'types.c',
)
