gen_sources += files('config.c', 'encoding.c', 'ini.c', 'keys.c', 'library_section.c', 'matrix.c',
  'names.c', 'ranges.c', 'section.c', 'values.c')
