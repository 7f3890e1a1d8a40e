gen_sources += files('advice.c', 'cost.c', 'describe.c', 'entry.c', 'fields.c', 'grid.c', 'library.c', 'memory.c',
  'name.c', 'plan.c', 'portfolio.c', 'problem.c', 'refusal.c', 'registers.c', 'schedule.c',
  'search.c', 'shapes.c', 'strategy.c', 'swizzle.c', 'tiling.c')
gen_sources += files('problem_epilogue.c', 'problem_operands.c', 'problem_scales.c',
  'problem_types.c')
gen_sources += files('inputs.c', 'output.c', 'readers.c', 'streams.c')
gen_sources += files('helper.c')
gen_sources += files('tuned.c')
