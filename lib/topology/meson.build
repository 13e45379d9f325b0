lib_sources += files('cpuset.c', 'device.c', 'distance.c', 'fabric.c', 'locality.c', 'topology.c')
