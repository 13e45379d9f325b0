# pmixrun's state machines: one program, pmixrun_NAME, for each NAME.c.
foreach file : ['shutdown', 'supervisor']
  name = 'pmixrun_' + file
  test(name,
    executable(name, file + '.c', dependencies: [pmixrun_machines, criterion]),
    args: '--tap=@0@/@1@.tap'.format(meson.current_build_dir(), name),
    suite: 'unit',
  )
endforeach
