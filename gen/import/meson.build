gen_sources += files('ck_json.c', 'folder.c', 'import.c', 'lines.c', 'losses.c', 'stamp.c')
