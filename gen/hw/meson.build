gen_sources += files('instructions.c', 'lanes.c', 'targets.c', 'types.c')
