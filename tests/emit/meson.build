# After a change to the templates or the planner, `./dev out` mends this.
test('out_is_up_to_date', ckgen,
  args: ['configs/small.ini', '-o', 'out', '--check'],
  workdir: meson.project_source_root(),
  suite: 'output')

foreach name : ['literal', 'output', 'prune', 'templates']
  test('emit_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: heard),
    suite: 'unit',
    timeout: 120)
endforeach

if cksim.found()
  test('emit_vendoring', find_program('test_vendoring.py'),
    args: ckgen,
    suite: 'output',
    timeout: 120)
endif

# test_table.c includes NAME.c, so only the header is among its sources.
foreach name : ['every', 'tuned']
  config = meson.current_source_dir() / '../formats/v1/@0@.ini'.format(name)
  generated = custom_target(name,
    input: config,
    output: [name + '.h', name + '.c'],
    command: [ckgen, '@INPUT@', '-o', '@OUTDIR@'])
  test('emit_table_' + name,
    executable('test_table_' + name, 'test_table.c', generated[0],
      c_args: ['-DGENERATED="@0@.c"'.format(name), '-DCONFIG="@0@"'.format(config)],
      dependencies: device_support),
    suite: 'unit')
endforeach
