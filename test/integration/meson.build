# Programs on the shared library and the public headers, a folder for each part of the product.
subdir('client')
subdir('dynamics')
subdir('host')
subdir('pmi')
subdir('pmixrun')
subdir('robustness')
subdir('services')
subdir('tools')
