gen_sources += files(
  'arena.c',
  'diag.c',
  'files.c',
  'json.c',
  'json_read.c',
  'map.c',
  'memory.c',
  'parallel.c',
  'progress.c',
  'quote.c',
  'separators.c',
  'suggest.c',
  'text.c',
  'utf8.c',
)

configure_file(output: 'version.h',
  configuration: {'CKGEN_VERSION': '"@0@"'.format(meson.project_version())})
