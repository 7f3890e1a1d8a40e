if not (installed and cksim.found() and cc.has_header('hip/hip_version.h'))
  subdir_done()
endif

foreach name : ['archive', 'subproject', 'cmake', 'meson', 'make', 'plain_c', 'vendored', 'workflow',
                'threads', 'experts']
  test('consumer_' + name, find_program('run.sh'),
    args: [meson.project_build_root(), name],
    depends: [ckgen, ckrt_library, cksim, man_page],
    suite: 'consumers',
    timeout: 900)
endforeach
