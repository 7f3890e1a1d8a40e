ckrt_public_headers = files('include/ckrt.h', 'include/ckrt_table.h')

# --vendor joins these into one file, so no two static names may be the same.
ckrt_sources = []
ckrt_private_headers = []

# A folder includes only from those before it.
subdir('dispatch')
subdir('driver')
subdir('prepare')
subdir('layer')
subdir('jit')

ckrt_library = static_library('ckrt', ckrt_sources,
  include_directories: ['.', 'include'],
  pic: true,
  dependencies: [libdl, threads],
  install: installed)

ckrt_dep = declare_dependency(
  link_with: ckrt_library,
  include_directories: 'include',
  dependencies: [libdl, threads])

# The generator and the tests also read the private headers.
ckrt_internal_dep = declare_dependency(include_directories: '.', dependencies: ckrt_dep)
