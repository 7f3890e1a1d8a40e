# The Python package. The build folder gets a whole one, so PYTHONPATH=build/packaging/python does
# in place of pip.
if meson.is_subproject()
  subdir_done()
endif

package_files = files(
  '__init__.py',
  '__main__.py',
  'checkpoint.py',
  'formats.py',
  'layers.py',
  'loading.py',
  'models.py',
  'modules.py',
  'pretrained.py',
  'py.typed',
  'sections.py',
  'weight.py',
) + ckrt_public_headers

wheel = get_option('wheel')
package_folder = wheel ? import('python').find_installation(pure: false).get_install_dir() / 'ckgen' : ''
if wheel
  install_data(package_files, install_dir: package_folder)
  install_data(binding_files, install_dir: package_folder / 'binding')
endif

package = binding_copies
foreach file : package_files
  package += import('fs').copyfile(file)
endforeach
package += shared_module('ckrt',
  link_whole: ckrt_library,
  link_args: '-Wl,-Bsymbolic',
  dependencies: [libdl, threads],
  install: wheel,
  install_dir: package_folder)
foreach program : [['ckgen', ckgen]] + (cksim.found() ? [['libcksim.so', cksim]] : [])
  package += custom_target('python_' + program[0],
    input: program[1],
    output: program[0],
    command: ['cp', '-f', '@INPUT@', '@OUTPUT@'],
    build_by_default: true,
    install: wheel,
    install_dir: package_folder)
endforeach
alias_target('python', package)
