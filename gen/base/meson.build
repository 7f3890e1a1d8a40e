gen_sources += files('arena.c', 'diag.c', 'files.c', 'json.c', 'map.c', 'memory.c', 'suggest.c',
  'text.c', 'utf8.c')
