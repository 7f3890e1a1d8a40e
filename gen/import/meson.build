gen_sources += files('ck_json.c', 'import.c', 'lines.c', 'losses.c')
