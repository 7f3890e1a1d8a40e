gen_sources += files(
  'build.c',
  'cdna.c',
  'cdna_matrix.c',
  'compile.c',
  'elf.c',
  'hazards.c',
  'main_loop.c',
  'reading.c',
  'resources.c',
  'settle.c',
)
