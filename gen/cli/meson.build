# What the commands share, and then one file a command.
cli_library = static_library('cli',
  files('arguments.c', 'checks.c', 'commands.c', 'destination.c', 'emit_options.c', 'flags.c',
        'help.c', 'lane_maps.c', 'man.c', 'plan.c', 'reports.c', 'notes.c', 'words.c'),
  files('bench.c', 'build.c', 'explain.c', 'generate.c', 'import.c', 'inspect.c', 'list.c', 'list_types.c',
        'merge.c', 'run.c', 'run_layer.c', 'survey.c', 'tune.c', 'verify.c'),
  dependencies: gen_dep)
cli_dep = declare_dependency(link_with: cli_library, dependencies: gen_dep)
cli_main = files('main.c')
