# What other projects find: as a subproject, through pkg-config, and through CMake.
if meson.can_run_host_binaries()
  meson.override_find_program('ckgen', ckgen)
endif
meson.override_dependency('ckrt', ckrt_dep)
if cksim.found()
  meson.override_dependency('cksim', cksim_dep)
endif
if not installed
  subdir_done()
endif

install_headers(ckrt_public_headers)

# The manual and the examples that it links to lie as they do in the source tree.
manual_folder = get_option('datadir') / 'doc/ckgen'
install_data(licence, '../README.md', '../CHANGELOG.md', install_dir: manual_folder, install_tag: 'doc')
foreach folder : ['docs', 'configs', 'out', 'tests/consumers']
  install_subdir('..' / folder,
    install_dir: manual_folder / folder,
    strip_directory: true,
    exclude_files: ['meson.build', 'run.sh'],
    install_tag: 'doc')
endforeach

man_page = []
if meson.can_run_host_binaries()
  man_page = custom_target('ckgen.1',
    output: 'ckgen.1',
    command: [ckgen, '--man'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1')
endif

pkgconfig = import('pkgconfig')
pkgconfig.generate(ckrt_library,
  description: 'The runtime under the libraries that ckgen generates',
  variables: {'ckgen': '${prefix}' / get_option('bindir') / 'ckgen'})
if cksim.found()
  pkgconfig.generate(cksim, description: 'A HIP library that runs AMD code objects on the CPU')
endif

# The package finds the prefix from its own place, so an installation can be moved.
cmake_folder = get_option('libdir') / 'cmake/ckgen'
to_prefix = []
foreach part : cmake_folder.split('/')
  to_prefix += '..'
endforeach
foreach name : ['ckgenConfig.cmake', 'ckgenConfigVersion.cmake']
  configure_file(input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'prefix': import('fs').is_absolute(cmake_folder) ? get_option('prefix') : '/'.join(to_prefix),
      'bindir': get_option('bindir'),
      'libdir': get_option('libdir'),
      'includedir': get_option('includedir'),
      'version': meson.project_version(),
    },
    install_dir: cmake_folder)
endforeach
