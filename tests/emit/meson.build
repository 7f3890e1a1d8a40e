# After a change to the templates or the planner, `./dev out` mends this.
test('out_is_up_to_date', ckgen,
  args: ['configs/small.ini', '-o', 'out', '--check'],
  workdir: meson.project_source_root(),
  suite: 'output')

foreach name : ['literal', 'output']
  test('emit_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: heard),
    suite: 'unit',
    timeout: 120)
endforeach
