gen_sources += files('aiter.c', 'aiter_table.c', 'ck.c', 'ck_json.c', 'csv.c', 'extents.c', 'folder.c', 'gathering.c',
  'hipblaslt.c', 'hipblaslt_log.c', 'import.c', 'importer.c', 'lines.c', 'operation.c', 'spell.c', 'stamp.c')
subdir('hf')
