ckrt_sources = files(
  'batch.c', 'cache.c', 'compiler.c', 'cost.c', 'cuda.c', 'device.c', 'discover.c', 'dispatch.c',
  'error.c', 'gather.c', 'hash.c', 'hip.c', 'launch.c', 'library.c', 'object.c', 'problem.c',
  'process.c', 'program.c', 'rtc.c', 'system.c', 'table.c')
ckrt_library = static_library('ckrt', ckrt_sources, pic: true, dependencies: [libdl, threads])
ckrt_dep = declare_dependency(
  link_with: ckrt_library,
  include_directories: '.',
  dependencies: [libdl, threads])
