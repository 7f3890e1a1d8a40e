gen_sources += files('eval.c', 'parse.c', 'parse_expr.c', 'parser.c', 'render.c', 'store.c',
  'strays.c', 'value.c', 'value_json.c')
