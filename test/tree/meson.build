foreach part : ['layers', 'tools', 'limits', 'commands']
  test('tree-' + part, find_program('check.py'), args: part, suite: 'tree')
endforeach
