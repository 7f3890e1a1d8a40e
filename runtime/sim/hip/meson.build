# cksim under each of libamdhip64's names, for a program's LD_LIBRARY_PATH.
sim_stand_in_folder = meson.current_build_dir()
sim_stand_ins = []
foreach version : ['', '.5', '.6', '.7']
  name = 'libamdhip64.so' + version
  sim_stand_ins += custom_target(name,
    output: name,
    command: ['ln', '-sf', '../libcksim.so', '@OUTPUT@'],
    depends: cksim,
    build_by_default: installed)
  if installed
    install_symlink(name, pointing_to: '../libcksim.so',
      install_dir: get_option('libdir') / 'cksim')
  endif
endforeach
