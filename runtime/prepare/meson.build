ckrt_sources += files(
  'device.c',
  'host.c',
  'pack.c',
  'quantize.c',
  'request.c',
  'sparse.c',
)
ckrt_private_headers += files(
  'request.h',
)
