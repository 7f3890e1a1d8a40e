# These run the program, as a user does.
foreach name : ['arguments', 'generate', 'import']
  test('cli_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: heard),
    env: {'CKGEN': ckgen.full_path(), 'CONFIGS': meson.project_source_root() / 'configs'},
    depends: ckgen,
    suite: 'unit',
    timeout: 300)
endforeach
