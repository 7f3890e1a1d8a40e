gen_sources += files('targets.c', 'types.c')
