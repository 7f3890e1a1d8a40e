# Each folder adds its files to gen_sources; cli/ makes the program.
gen_sources = []
subdir('base')
subdir('hw')
subdir('config')
subdir('plan')
subdir('template')
subdir('emit')
subdir('check')
subdir('sweep')
subdir('import')

gen_includes = include_directories('.')
gen_library = static_library('gen', gen_sources,
  include_directories: gen_includes,
  dependencies: [ckrt_dep, libm, threads])
gen_dep = declare_dependency(
  link_with: gen_library,
  include_directories: gen_includes,
  dependencies: [ckrt_dep, libm, threads])
subdir('cli')
