# Each folder adds its files to gen_sources; cli/ makes the program. A folder includes only from
# those above it here, which tests/test_layers.py holds.
gen_sources = []
subdir('base')
subdir('layout')
subdir('hw')
subdir('template')
subdir('config')
subdir('problem')
subdir('plan')
subdir('model')
subdir('search')
subdir('emit')
subdir('build')
subdir('device')
subdir('verify')
subdir('bench')
subdir('sweep')
subdir('survey')
subdir('import')

gen_includes = include_directories('.')
gen_library = static_library('gen', gen_sources,
  include_directories: gen_includes,
  dependencies: [ckrt_internal_dep, libm, threads])
gen_dep = declare_dependency(
  link_with: gen_library,
  include_directories: gen_includes,
  dependencies: [ckrt_internal_dep, libm, threads])
subdir('cli')
