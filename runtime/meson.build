ckrt_sources = files(
  'aliasing.c', 'audit.c', 'audit_groups.c', 'log.c', 'overlap.c',
  'batch.c', 'cache.c', 'compiler.c', 'cost.c', 'cover.c', 'cuda.c', 'device.c', 'discover.c', 'dispatch.c',
  'error.c', 'gather.c', 'hash.c', 'hip.c', 'launch.c', 'library.c', 'memo.c', 'object.c', 'picks.c', 'problem.c',
  'process.c', 'program.c', 'rtc.c', 'system.c', 'table.c', 'tensor.c',
  'prepare.c', 'prepare_device.c', 'prepare_host.c', 'prepare_pack.c', 'prepare_quantize.c',
  'prepare_sparse.c',
  'installation.c', 'obstacle.c',
  'workspace.c')
ckrt_library = static_library('ckrt', ckrt_sources,
  pic: true,
  dependencies: [libdl, threads],
  install: installed)

# --vendor joins these and the sources into one file, so no two static names may be the same.
ckrt_public_headers = files('ckrt.h', 'ckrt_table.h')
ckrt_private_headers = files(
  'ckrt_audit.h', 'ckrt_compiler.h', 'ckrt_cuda.h', 'ckrt_device.h', 'ckrt_driver.h', 'ckrt_hash.h', 'ckrt_hip.h',
  'ckrt_internal.h', 'ckrt_library.h', 'ckrt_overlap.h', 'ckrt_prepare.h', 'ckrt_rtc.h',
  'ckrt_system.h', 'ckrt_toolchain.h')

ckrt_dep = declare_dependency(
  link_with: ckrt_library,
  include_directories: '.',
  dependencies: [libdl, threads])
