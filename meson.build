project('ckgen', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized',
                    'pkgconfig.relocatable=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_POSIX_C_SOURCE=200809L', language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-Wshadow', '-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla',
  '-Wundef', '-Wwrite-strings', '-ffp-contract=off'), language: 'c')

libm = cc.find_library('m', required: false)
libdl = cc.find_library('dl', required: false)
threads = dependency('threads')

# A subproject adds nothing to what its parent installs, and is not tested there unless asked.
# A wheel installs only the Python package.
installed = not meson.is_subproject() and not get_option('wheel')
licence = files('LICENSE')

subdir('runtime')
subdir('runtime/sim')
subdir('templates')
subdir('packaging/python/ckgen/binding')
subdir('gen')

ckgen = executable('ckgen', cli_main, dependencies: cli_dep, install: installed)
alias_target('product', [ckgen, ckrt_library] + (cksim.found() ? [cksim] : []))
subdir('packaging')
subdir('packaging/python/ckgen')

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(not installed))
# A machine with a GPU often has no cmocka.
executable('bench_driver', 'tests/bench/bench_driver.c',
  dependencies: gen_dep,
  build_by_default: cmocka.found())
subdir('fitter')
if cmocka.found()
  subdir('tests')
endif
