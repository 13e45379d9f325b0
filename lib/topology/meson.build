lib_sources += files('cpuset.c', 'device.c', 'locality.c', 'topology.c')
