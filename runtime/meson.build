ckrt_sources = files('cost.c', 'dispatch.c', 'error.c', 'hash.c', 'problem.c')
ckrt_library = static_library('ckrt', ckrt_sources, pic: true, dependencies: [libdl, threads])
ckrt_dep = declare_dependency(
  link_with: ckrt_library,
  include_directories: '.',
  dependencies: [libdl, threads])
