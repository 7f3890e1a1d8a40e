# With -Dfuzz=true each target is a libFuzzer program (see fuzz.sh). Otherwise it is a test, which
# replays its seeds and all that fuzzing has found.
fuzz_targets = {'config': {}, 'expression': {}, 'import': {}, 'json': {}, 'npy': {}, 'template': {}}
if cksim.found()
  fuzz_targets += {'object': {
    'objects': cksim.extract_all_objects(recursive: true),
    'include_directories': sim_includes,
  }}
endif

fuzz_support = static_library('fuzz_support', 'fuzz.c', get_option('fuzz') ? [] : 'replay.c',
  dependencies: gen_dep)
foreach name, extras : fuzz_targets
  program = executable('fuzz_' + name, name + '.c',
    link_with: fuzz_support,
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
    dependencies: [gen_dep, libdl],
    kwargs: extras)
  if not get_option('fuzz')
    test('fuzz_' + name, program, args: meson.current_source_dir() / 'cases' / name, suite: 'unit')
  endif
endforeach
