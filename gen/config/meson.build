gen_sources += files('archs.c', 'commas.c', 'config.c', 'encoding.c', 'ini.c', 'keys.c',
  'layer.c',
  'library_section.c', 'matrix.c', 'names.c', 'ranges.c', 'revise.c', 'section.c', 'values.c')
gen_sources += files('epilogue.c', 'epilogue_chain.c', 'epilogue_ops.c', 'epilogue_section.c',
  'expression.c', 'expression_evaluate.c', 'expression_functions.c')
gen_sources += files('tuning.c')
