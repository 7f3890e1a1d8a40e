cli_library = static_library('cli',
  files('arguments.c', 'checks.c', 'commands.c', 'emit_options.c', 'flags.c', 'help.c', 'man.c',
        'plan.c'),
  files('bench.c', 'build.c', 'explain.c', 'generate.c', 'import.c',
        'inspect.c', 'list.c', 'run.c', 'tune.c', 'verify.c'),
  files('lane_maps.c', 'merge.c', 'reports.c', 'sweep_flags.c'),
  dependencies: gen_dep)
cli_dep = declare_dependency(link_with: cli_library, dependencies: gen_dep)
cli_main = files('main.c')
