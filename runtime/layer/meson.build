ckrt_sources += files(
  'call.c',
  'fields.c',
  'route.c',
  'steps.c',
  'workspace.c',
)
ckrt_private_headers += files('fields.h', 'layer.h')
