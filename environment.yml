name: hdskinny
channels:
  - conda-forge
dependencies:
  - python=3.11
  - openusd=25.11
  - pyside6
  - pyopengl
  - mesalib
  - libvulkan-loader
  - libgl-devel
  - xorg-libx11
  - cxx-compiler
  - cmake
  - ninja
  - pybind11
  - tbb-devel
  - clang-format
  - numpy
  - pip
