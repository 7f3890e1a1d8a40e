ckrt_sources += files(
  'aliasing.c',
  'cost.c',
  'cover.c',
  'error.c',
  'overlap.c',
  'picks.c',
  'problem.c',
  'select.c',
  'tensor.c',
  'workspace.c',
)
ckrt_private_headers += files(
  'common.h',
  'cost.h',
  'cover.h',
  'kernel.h',
  'overlap.h',
  'problem.h',
  'select.h',
  'workspace.h',
)
