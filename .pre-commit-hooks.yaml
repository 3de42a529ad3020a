- id: graphop-validate
  name: graphop validate
  description: Checks op specs and graphs, and runs their examples.
  language: python
  entry: graphop validate
  # Whole folders, since a change to one spec can break a graph in another file.
  args: [.]
  pass_filenames: false
  files: '\.(ya?ml|npy|py|pyx)$'
