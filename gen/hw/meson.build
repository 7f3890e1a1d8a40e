gen_sources += files('instructions.c', 'lanes.c', 'spellings.c', 'targets.c', 'types.c')
